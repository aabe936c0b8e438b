// What lies inside a model file's frame. docs/model-file.md gives the layout.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bagblend/bag.hpp"
#include "runtime/bytes.hpp"

namespace bagblend::detail {

inline constexpr std::uint32_t kFormatVersion = 2;

// A file holds a bag per output.
void write_sections(ByteWriter& writer, std::span<const Bag> outputs);
std::vector<Bag> read_sections(std::string_view payload);
Bag read_version_1(std::string_view payload);

void write_plan(ByteWriter& writer, const SamplingPlan& plan);
SamplingPlan read_plan(ByteReader& reader);

// The training data's fingerprint and the members, which end the reader's bytes.
void write_members(ByteWriter& writer, const BagState& state);
Bag read_members(ByteReader& reader, BagState state, std::uint32_t version);

}  // namespace bagblend::detail
