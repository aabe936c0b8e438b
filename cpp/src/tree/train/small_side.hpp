// Splits a node of sparse features at the cost of its small side.
//
// Such trees are long chains: a few rows with a value go right, and all the zeros stay left. So
// only the few are moved, and the left child's sums are the parent's less theirs.
#pragma once

#include <optional>
#include <span>

#include "tree/train/node.hpp"
#include "tree/train/partition.hpp"

namespace bagblend::detail {

// Moves the rows that go right to the node's end, given its rows that are not zero in the split's
// column. Declines unless there are zeros, they go left, and the node's sums are whole numbers in a
// unit that does not depend on its other rows.
std::optional<SamplePartition> split_off_nonzero(Node& node, std::span<const Keyed> nonzero,
                                                 const Candidate& split);

// Makes that node its left child. Returns false, and leaves it of no use, if the child is pure or
// needs a finer scale for its targets.
bool shrink_to_left(const PendingNode& child, Node& node);

}  // namespace bagblend::detail
