// The search of a sparse column. It visits only the rows that lack the common value: the table has
// them sorted already, and all the node's other rows cross to the left at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/strategy.hpp"
#include "tree/train/node.hpp"
#include "tree/train/search/sweep.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

class SparseSearch {
 public:
  // It repays if walking the column's list is quicker than reading the node's rows.
  static bool takes(const Node& node, std::uint32_t column) {
    constexpr std::size_t kListedPerRead = 4;
    const SparseColumn* sparse = node.columns->sparse(column);
    return sparse != nullptr && use_strategy(Strategy::sparse_search,
                                             sparse->others.size() <= kListedPerRead * node.size());
  }

  // Offers `best` every candidate of the column. The node's rows must have been placed.
  void search(const Node& node, std::uint32_t column, Candidate& best) {
    const SparseColumn& sparse = *node.columns->sparse(column);
    rows_in(node, sparse.others);
    offer(node, column, sparse.common_rank, best);
  }

  // The same in two steps. First the node's rows that lack the common rank are picked from a
  // column's list, or written where make_rows() says, keyed by rank and ascending.
  std::span<const Keyed> rows_in(const Node& node, std::span<const Keyed> listed);
  Keyed* make_rows(std::size_t count);
  void offer(const Node& node, std::uint32_t column, std::uint32_t common_rank, Candidate& best);

 private:
  Buffer<Keyed> items_;
  std::size_t size_ = 0;
  EqualRows common_;
  Sweep sweep_;
};

}  // namespace bagblend::detail
