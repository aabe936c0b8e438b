// Prediction for stumps, folded into one step function per column.
#pragma once

#include <memory>
#include <span>

#include "bag/scorer.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {

// `trees` are the terms'. Declines, with null, if one has more than one split or an encoding, or if
// the leaves hold so few of the classes that a table of sums would dwarf the model. Sums are taken
// column by column, so their rounding differs from the plain scorer's.
std::unique_ptr<Scorer> fold_stumps(const WeightedMembers& terms,
                                    std::span<const TreeMember* const> trees, Job& job);

}  // namespace bagblend::detail
