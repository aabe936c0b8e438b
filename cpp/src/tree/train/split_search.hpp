// Finds a node's best split by whichever search is quickest for it. All give the same answer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/histogram_search.hpp"
#include "tree/train/lane_search.hpp"
#include "tree/train/sparse_search.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

class SplitSearch {
 public:
  // The candidate does not exist if none of the columns can split the node.
  Candidate best_split(const RankedTable& table, const Node& node,
                       std::span<const std::uint32_t> columns, Job& job);
  // The columns that the last search happened to copy.
  NodeColumns& held() { return held_; }

 private:
  void sort_and_sweep(const RankedTable& table, const Node& node, std::uint32_t column,
                      Candidate& best, Job& job);

  NodeColumns held_;
  SparseSearch sparse_;
  std::vector<std::uint32_t> dense_columns_;
  HistogramSearch histograms_;
  LaneMemory lanes_;
  Buffer<Keyed> items_;
  Buffer<Keyed> spare_;
};

}  // namespace bagblend::detail
