// The search of a sparse column. It visits only the rows that lack the common value: the table has
// them sorted already, and all the node's other rows cross to the left as one block.
#pragma once

#include <cstdint>
#include <span>

#include "tree/train/node.hpp"
#include "tree/train/ranked_table.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/sweep.hpp"

namespace bagblend::detail {

// Whether walking the column's list is quicker than reading the node's rows.
inline bool suits_sparse_search(const RankedTable& table, const Node& node, std::uint32_t column) {
  constexpr std::size_t kListedPerRead = 4;
  const SparseColumn* sparse = table.sparse(column);
  return sparse != nullptr && sparse->others.size() <= kListedPerRead * node.size();
}

class SparseSearch {
 public:
  // Offers `best` every candidate of the column. The node's rows must have been placed.
  void search(const RankedTable& table, const Node& node, std::uint32_t column, Candidate& best);

 private:
  Buffer<Keyed> items_;
  Block block_;
  Sweep sweep_;
};

}  // namespace bagblend::detail
