#include "tree/train/node_columns.hpp"

#include <algorithm>

namespace bagblend::detail {

void NodeColumns::hold(const Node& node, std::span<const std::uint32_t> columns) {
  held_ = columns.size();
  for (std::size_t place = 0; place < held_; ++place) columns_[place] = columns[place];
  static_assert(kFewColumns == 4);
  if (held_ == 1) copy<1>(node);
  if (held_ == 2) copy<2>(node);
  if (held_ == 3) copy<3>(node);
  if (held_ == 4) copy<4>(node);
}

std::span<const std::uint32_t> NodeColumns::ranks(const Node& node, std::uint32_t column) {
  std::size_t found = kFewColumns;
  for (std::size_t place = 0; place < held_; ++place) {
    found = columns_[place] == column ? place : found;
  }
  if (found == kFewColumns) {
    hold(node, {&column, 1});
    found = 0;
  }
  return {ranks_[found].data(), node.size()};
}

// Row by row, because a row's columns may share a cache line.
template <std::size_t Count>
void NodeColumns::copy(const Node& node) {
  const std::uint32_t* sources[Count];
  std::uint32_t* targets[Count];
  for (std::size_t place = 0; place < Count; ++place) {
    if (ranks_[place].size() < node.size()) ranks_[place].resize(node.size());
    sources[place] = &node.ranks(0, columns_[place]);
    targets[place] = ranks_[place].data();
  }
  const std::span<const std::uint32_t> rows = node.samples.rows;
  const std::size_t stride = node.ranks.row_stride;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::size_t offset = rows[index] * stride;
    for (std::size_t place = 0; place < Count; ++place) {
      targets[place][index] = sources[place][offset];
    }
  }
}

}  // namespace bagblend::detail
