#include "tree/train/prune.hpp"

#include <algorithm>

namespace bagblend::detail {

void prune(std::vector<GrownSplit>& splits, double alpha) {
  // An alpha read off the pruning path is a tie, which must prune however either side rounded.
  const double cost = alpha * (1 + 1e-9);
  // What each split and the best subtrees below it save, less their cost.
  std::vector<double> savings(splits.size());
  std::vector<std::size_t> without_parent;
  for (std::size_t index = splits.size(); index-- > 0;) {
    savings[index] = splits[index].improvement - cost;
    for (; !without_parent.empty() && splits[without_parent.back()].first < splits[index].end;
         without_parent.pop_back()) {
      savings[index] += std::max(0.0, savings[without_parent.back()]);
    }
    without_parent.push_back(index);
  }

  std::size_t kept = 0;
  std::uint32_t pruned_until = 0;
  for (std::size_t index = 0; index < splits.size(); ++index) {
    if (splits[index].first < pruned_until) continue;
    if (savings[index] > 0) {
      splits[kept++] = splits[index];
    } else {
      pruned_until = splits[index].end;
    }
  }
  splits.resize(kept);
}

}  // namespace bagblend::detail
