// Finds a node's best split. The general search sorts each column and sweeps it, which serves every
// criterion and option. A fast search takes its place where it supports the node and is quicker.
// All give the same answer.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/columns/duplicate_columns.hpp"
#include "tree/train/search/histogram_search.hpp"
#include "tree/train/search/lane_search.hpp"
#include "tree/train/search/random_search.hpp"
#include "tree/train/search/sparse_search.hpp"
#include "tree/train/search/sparse_table_search.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

class SplitSearch {
 public:
  // The candidate does not exist if none of the columns can split the node. The node is left as it
  // was.
  Candidate best_split(const TreeOptions& options, Node& node,
                       std::span<const std::uint32_t> columns);
  // The ranks in one column of the node that was searched last.
  std::span<const std::uint32_t> ranks(const Node& node, std::uint32_t column) {
    return node.sparse_table() != nullptr ? sparse_table_.ranks(node, column)
                                          : cache_.ranks(node, column);
  }
  SparseTableSearch& sparse_table() { return sparse_table_; }

 private:
  Candidate search_alike(Node& node, std::span<const std::uint32_t> columns);
  Candidate search(const Node& node, std::span<const std::uint32_t> columns);
  void sort_and_sweep(const Node& node, std::uint32_t column, Candidate& best);

  RankCache cache_;
  DuplicateFilter duplicates_;
  std::vector<std::uint32_t> alike_columns_;
  RandomMemory random_;
  SparseSearch sparse_;
  SparseTableSearch sparse_table_;
  std::vector<std::uint32_t> dense_columns_;
  HistogramSearch histograms_;
  LaneMemory lanes_;
  Sweep sweep_;
  Buffer<Keyed> items_;
  Buffer<Keyed> spare_;
};

}  // namespace bagblend::detail
