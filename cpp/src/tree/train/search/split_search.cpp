#include "tree/train/search/split_search.hpp"

#include <algorithm>
#include <utility>

#include "runtime/strategy.hpp"
#include "tree/train/partition.hpp"

namespace bagblend::detail {

// The fast searches sum only weights, so they cannot hold a min_count. But in a node with room for
// many leaves, the best split of all is likely to respect it anyway.
Candidate SplitSearch::best_split(Node& node, std::span<const std::uint32_t> columns) {
  constexpr std::uint32_t kManyLeaves = 16;
  cache_.clear();
  columns = duplicates_.keep(node.columns->shared().originals(), columns, node.seed);
  if (node.min_count > 0 &&
      use_strategy(Strategy::relaxed_search, node.count / kManyLeaves >= node.min_count)) {
    const std::uint32_t min_count = std::exchange(node.min_count, 0);
    const Candidate best = search(node, columns);
    node.min_count = min_count;
    if (!best.exists()) return best;
    const std::uint32_t left = sum_on_left(node.sample.counts.data(), ranks(node, best.column),
                                           best, node.columns->missing_rank());
    if (std::min(left, node.count - left) >= min_count) return best;
  }
  return search(node, columns);
}

Candidate SplitSearch::search(const Node& node, std::span<const std::uint32_t> columns) {
  Candidate best;
  if (node.columns->shared().is_sparse()) {
    dense_columns_.clear();
    for (const std::uint32_t column : columns) {
      if (SparseSearch::takes(node, column)) {
        sparse_.search(node, column, best);
      } else {
        dense_columns_.push_back(column);
      }
    }
    if (dense_columns_.empty()) return best;
    columns = dense_columns_;
  }
  if (HistogramSearch::takes(node, columns.size())) {
    histograms_.search(node, columns, cache_, best);
  } else if (lane_search_takes(node)) {
    BAGBLEND_KERNEL(search_lanes)(node, columns, lanes_, best);
  } else {
    for (const std::uint32_t column : columns) sort_and_sweep(node, column, best);
  }
  return best;
}

void SplitSearch::sort_and_sweep(const Node& node, std::uint32_t column, Candidate& best) {
  items_.resize(node.size());
  spare_.resize(node.size());
  const std::span<const std::uint32_t> column_ranks = ranks(node, column);
  for (std::uint32_t index = 0; index < node.size(); ++index) {
    items_[index] = keyed(column_ranks[index], index);
  }
  sweep_.column(node, radix_sort(items_, spare_.data(), *node.job), column, best);
}

}  // namespace bagblend::detail
