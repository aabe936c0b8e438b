// The search of a sparse column. It visits only the rows that lack the common value: the table has
// them sorted already, and all the node's other rows cross to the left at once.
#pragma once

#include <cstdint>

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
  void search(const Node& node, std::uint32_t column, Candidate& best);

 private:
  Buffer<Keyed> items_;
  EqualRows common_;
  Sweep sweep_;
};

}  // namespace bagblend::detail
