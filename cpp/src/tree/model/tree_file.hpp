// What the readers of a tree's two layouts share.
#pragma once

#include <cstdint>
#include <span>

#include "tree/model/tree_builder.hpp"

namespace bagblend::detail {

// These refuse a node that no trainer could have made, and otherwise add it.
void add_checked_split(TreeBuilder& builder, const ModelShape& shape, const Condition& condition,
                       float importance);
// `outputs` is the probabilities of the classes present, or (0, estimate).
void add_checked_leaf(TreeBuilder& builder, const ModelShape& shape,
                      std::span<const ClassWeight> outputs, const NodeStatistics& statistics);

MemberPtr read_version_1_tree(ByteReader& reader, const ModelShape& shape);

}  // namespace bagblend::detail
