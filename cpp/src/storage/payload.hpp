// A bag's fields as bytes, without the header and checksum. docs/model-file.md gives the layout.
#pragma once

#include "bagblend/bag.hpp"
#include "runtime/bytes.hpp"

namespace bagblend::detail {

void write_plan(ByteWriter& writer, const SamplingPlan& plan);
SamplingPlan read_plan(ByteReader& reader);

void write_bag(ByteWriter& writer, const Bag& bag);
// Validates every size and index, so it is safe on any bytes.
Bag read_bag(ByteReader& reader);

}  // namespace bagblend::detail
