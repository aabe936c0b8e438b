#include "tree/train/sparse_search.hpp"

#include <algorithm>

namespace bagblend::detail {

void SparseSearch::search(const RankedTable& table, const Node& node, std::uint32_t column,
                          Candidate& best) {
  const SparseColumn& sparse = *table.sparse(column);
  if (items_.size() <= sparse.others.size()) items_.resize(sparse.others.size() + 1);
  Keyed* const first = items_.data();
  Keyed* end = first;
  const std::uint32_t* places = node.places.data();
  const std::uint32_t size = node.size();
  for (const Keyed other : sparse.others) {
    const std::uint32_t index = places[index_of(other)] - node.first_place;
    *end = keyed(key_of(other), index);
    end += index < size;
  }
  if (end == first) return;

  block_.sums = node.totals;
  block_.count = node.count;
  for (const Keyed item : std::span(first, end)) {
    const std::uint32_t index = index_of(item);
    block_.count -= node.samples.counts[index];
    block_.sums[node.is_regression() ? 0 : node.slots[index]] -= node.weights[index];
    if (node.is_regression()) block_.sums[1] -= node.amounts[index];
  }
  if (block_.count > 0) {
    const Keyed block = keyed(sparse.common_rank, Block::kIndex);
    Keyed* place = end++;
    for (; place != first && place[-1] > block; --place) *place = place[-1];
    *place = block;
  }
  sweep_.column(node, {first, end}, column, table.missing_rank(), best, &block_);
}

}  // namespace bagblend::detail
