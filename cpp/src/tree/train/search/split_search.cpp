#include "tree/train/search/split_search.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/strategy.hpp"

namespace bagblend::detail {
namespace {

// Histograms cannot hold a min_count, nor can lanes if repeats count. But in a node with room for
// many leaves, the best split without that limit is likely to respect it anyway.
bool relaxing_repays(const Node& node) {
  constexpr std::uint32_t kManyLeaves = 16;
  constexpr std::size_t kFewRows = 512;
  return node.direction == 0 && node.count / kManyLeaves >= node.min_count &&
         (node.counts_repeats || node.size() > kFewRows);
}

}  // namespace

Candidate SplitSearch::best_split(const TreeOptions& options, Node& node,
                                  std::span<const std::uint32_t> columns) {
  cache_.clear();
  if (options.tree->monotonic_cst.empty()) return search_alike(node, columns);
  Candidate best;
  for (const int direction : {-1, 1, 0}) {
    alike_columns_.clear();
    std::ranges::copy_if(columns, std::back_inserter(alike_columns_), [&](std::uint32_t column) {
      return options.direction(column) == direction;
    });
    node.direction = direction;
    if (alike_columns_.empty()) continue;
    const Candidate found = search_alike(node, alike_columns_);
    if (found.beats(best, node.seed)) best = found;
  }
  return best;
}

// Takes columns under the same monotonic constraint.
Candidate SplitSearch::search_alike(Node& node, std::span<const std::uint32_t> columns) {
  if (node.sparse_table() != nullptr) return sparse_table_.search(node, columns);
  // Duplicate columns draw different thresholds.
  if (node.splitter == Splitter::random) return search(node, columns);
  columns = duplicates_.keep(node.columns->shared().originals(), columns, node.seed);
  if (node.min_count == 0 || !use_strategy(Strategy::relaxed_search, relaxing_repays(node))) {
    return search(node, columns);
  }
  const std::uint32_t min_count = std::exchange(node.min_count, 0);
  const Candidate best = search(node, columns);
  node.min_count = min_count;
  if (!best.exists()) return best;
  const std::span<const std::uint32_t> column_ranks = ranks(node, best.column);
  const std::uint32_t missing = node.columns->missing_rank();
  std::uint32_t left = 0;
  for (std::size_t index = 0; index < node.size(); ++index) {
    left += best.sends_left(column_ranks[index], missing) * node.count_of(index);
  }
  return std::min(left, node.count - left) >= min_count ? best : search(node, columns);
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
  const bool is_random = node.splitter == Splitter::random;
  if (is_random && use_strategy(Strategy::random_lanes, true)) {
    BAGBLEND_KERNEL(search_random_lanes)(node, columns, random_, cache_, best);
  } else if (!is_random && HistogramSearch::takes(node, columns.size())) {
    histograms_.search(node, columns, cache_, best);
  } else if (!is_random && lane_search_takes(node)) {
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
