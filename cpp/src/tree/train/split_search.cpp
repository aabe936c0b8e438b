#include "tree/train/split_search.hpp"

#include <algorithm>
#include <cstddef>

#include "tree/train/splits/radix_sort.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kFewestForHistograms = 64;
// Keeps the cells of kHistogramsAtOnce columns within a 32-bit index.
constexpr std::size_t kMostCells = std::size_t{1} << 26U;

// A histogram pays once there are enough samples for its cells.
bool suits_histograms(const RankedTable& table, const Node& node, std::size_t columns) {
  if (node.size() <= kFewestForHistograms || node.needs_counts()) return false;
  const std::size_t slots = node.totals.size();
  const std::size_t cells = slots * (table.most_bins(resolution_for(node.size(), slots)) + 8);
  // A lane search takes as long for one column as for a vector of them. A node too large for it
  // would be swept, which is slower still.
  const std::size_t most = node.size() > lane_capacity(table) ? kFewColumns : kHistogramsAtOnce;
  const std::size_t payback = cells * std::min(columns, most) / 8;
  return cells <= kMostCells && node.size() > kFewestForHistograms + payback;
}

}  // namespace

Candidate SplitSearch::best_split(const RankedTable& table, const Node& node,
                                  std::span<const std::uint32_t> columns, Job& job) {
  Candidate best;
  held_.forget();
  if (table.is_sparse()) {
    dense_columns_.clear();
    for (const std::uint32_t column : columns) {
      if (suits_sparse_search(table, node, column)) {
        sparse_.search(table, node, column, best);
      } else {
        dense_columns_.push_back(column);
      }
    }
    if (dense_columns_.empty()) return best;
    columns = dense_columns_;
  }
  if (suits_histograms(table, node, columns.size())) {
    histograms_.search(table, node, columns, held_, best, job);
  } else if (node.size() <= lane_capacity(table)) {
    BAGBLEND_KERNEL(search_lanes)(table, node, columns, lanes_, best);
  } else {
    for (const std::uint32_t column : columns) sort_and_sweep(table, node, column, best, job);
  }
  return best;
}

void SplitSearch::sort_and_sweep(const RankedTable& table, const Node& node, std::uint32_t column,
                                 Candidate& best, Job& job) {
  items_.resize(node.size());
  spare_.resize(node.size());
  const std::span<const std::uint32_t> ranks = held_.ranks(node, column);
  for (std::uint32_t index = 0; index < node.size(); ++index) {
    items_[index] = keyed(ranks[index], index);
  }
  lanes_.sweep.column(node, radix_sort(items_, spare_.data(), job), column, table.missing_rank(),
                      best);
}

}  // namespace bagblend::detail
