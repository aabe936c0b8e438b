#include "tree/train/search/rank_cache.hpp"

namespace bagblend::detail {

void RankCache::fill(const Node& node, std::span<const std::uint32_t> columns) {
  size_ = columns.size();
  for (std::size_t place = 0; place < size_; ++place) columns_[place] = columns[place];
  static_assert(kFewColumns == 4);
  if (size_ == 1) copy<1>(node);
  if (size_ == 2) copy<2>(node);
  if (size_ == 3) copy<3>(node);
  if (size_ == 4) copy<4>(node);
}

std::uint32_t* RankCache::reserve(const Node& node, std::uint32_t column) {
  size_ = 1;
  columns_[0] = column;
  if (ranks_[0].size() < node.size()) ranks_[0].resize(node.size());
  return ranks_[0].data();
}

std::span<const std::uint32_t> RankCache::ranks(const Node& node, std::uint32_t column) {
  std::size_t found = kFewColumns;
  for (std::size_t place = 0; place < size_; ++place) {
    found = columns_[place] == column ? place : found;
  }
  if (found == kFewColumns) {
    fill(node, {&column, 1});
    found = 0;
  }
  return {ranks_[found].data(), node.size()};
}

// Row by row, because a row's columns may share a cache line.
template <std::size_t Count>
void RankCache::copy(const Node& node) {
  ColumnRanks sources[Count];
  std::uint32_t* targets[Count];
  for (std::size_t place = 0; place < Count; ++place) {
    if (ranks_[place].size() < node.size()) ranks_[place].resize(node.size());
    sources[place] = node.ranks(columns_[place]);
    targets[place] = ranks_[place].data();
  }
  const std::span<const std::uint32_t> rows = node.sample.rows;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::uint32_t row = rows[index];
    for (std::size_t place = 0; place < Count; ++place) targets[place][index] = sources[place][row];
  }
}

}  // namespace bagblend::detail
