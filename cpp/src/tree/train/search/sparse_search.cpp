#include "tree/train/search/sparse_search.hpp"

#include <span>

namespace bagblend::detail {

void SparseSearch::search(const Node& node, std::uint32_t column, Candidate& best) {
  const SparseColumn& sparse = *node.columns->sparse(column);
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

  common_.sums = node.totals;
  common_.count = node.count;
  for (const Keyed item : std::span(first, end)) {
    common_.count -= node.count_of(index_of(item));
    node.for_each_term(index_of(item),
                       [this](std::size_t sum, double term) { common_.sums[sum] -= term; });
  }
  if (common_.count > 0) {
    const Keyed common = keyed(sparse.common_rank, EqualRows::kIndex);
    Keyed* place = end++;
    for (; place != first && place[-1] > common; --place) *place = place[-1];
    *place = common;
  }
  sweep_.column(node, {first, end}, column, best, &common_);
}

}  // namespace bagblend::detail
