#include "tree/train/search/sparse_search.hpp"

#include <span>

namespace bagblend::detail {

Keyed* SparseSearch::make_rows(std::size_t count) {
  // One more, for the rows of the common rank.
  if (items_.size() <= count) items_.resize(count + 1);
  size_ = count;
  return items_.data();
}

std::span<const Keyed> SparseSearch::rows_in(const Node& node, std::span<const Keyed> listed) {
  Keyed* end = make_rows(listed.size());
  const std::uint32_t* places = node.places.data();
  const std::uint32_t size = node.size();
  for (const Keyed other : listed) {
    const std::uint32_t index = places[index_of(other)] - node.first_place;
    *end = keyed(key_of(other), index);
    end += index < size;
  }
  size_ = end - items_.data();
  return {items_.data(), size_};
}

void SparseSearch::offer(const Node& node, std::uint32_t column, std::uint32_t common_rank,
                         Candidate& best) {
  if (size_ == 0) return;
  Keyed* const first = items_.data();
  Keyed* end = first + size_;
  common_.sums = node.totals;
  common_.count = node.count;
  for (const Keyed item : std::span(first, end)) {
    common_.count -= node.count_of(index_of(item));
    node.for_each_term(index_of(item),
                       [this](std::size_t sum, double term) { common_.sums[sum] -= term; });
  }
  if (common_.count > 0) {
    const Keyed common = keyed(common_rank, EqualRows::kIndex);
    Keyed* place = end++;
    for (; place != first && place[-1] > common; --place) *place = place[-1];
    *place = common;
  }
  sweep_.column(node, {first, end}, column, best, &common_);
}

}  // namespace bagblend::detail
