// Cost-complexity pruning.
#pragma once

#include <vector>

#include "tree/train/growth.hpp"

namespace bagblend::detail {

// Keeps the smallest subtree with the least impurity + alpha × leaves. The splits are in preorder.
void prune(std::vector<GrownSplit>& splits, double alpha);

}  // namespace bagblend::detail
