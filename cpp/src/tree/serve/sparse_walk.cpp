#include "tree/serve/sparse_walk.hpp"

#include <array>
#include <bit>

#include "data/sparse.hpp"

namespace bagblend::detail {

SparseRows::SparseRows(const ForestPlan& plan, const Features& rows)
    : plan_(plan),
      all_rows_(~std::uint64_t{0} >> (kMostRows - rows.rows())),
      columns_(plan.plain.size()) {
  rows.visit_sparse([&](const auto& view) {
    const auto entries = static_cast<std::size_t>(view.starts[view.rows] - view.starts[0]);
    values_.resize(std::min(entries, columns_.size()) * view.rows);
    std::size_t used = 0;
    for_each_entry(view, [&](std::size_t row, std::size_t index, double value) {
      const std::size_t place = plain_place(plan, index);
      if (place == columns_.size()) return;
      StoredColumn& column = columns_[place];
      if (column.rows == 0) column.first = view.rows * used++;
      column.rows |= std::uint64_t{1} << row;
      values_[column.first + row] = value;
    });
  });
}

void SparseRows::find_leaves(std::size_t tree, std::uint32_t* leaves) {
  const TreeMember& member = *plan_.trees[tree];
  const Split* const splits = member.splits().data();
  const std::uint32_t* const places = plan_.plain_places.data();
  // Each row is in one branch, and none is empty.
  std::array<Branch, kMostRows + 1> pending;
  Branch* end = pending.data();
  for (*end++ = {member.root(), all_rows_}; end != pending.data();) {
    auto [link, rows] = *--end;
    while (!is_leaf(link)) {
      const Split& split = splits[link];
      const bool zero_goes_left = split.condition.threshold >= 0;
      const StoredColumn& column = columns_[places[split.column()]];
      std::uint64_t leaving = 0;
      for (std::uint64_t tested = rows & column.rows; tested != 0; tested &= tested - 1) {
        const int row = std::countr_zero(tested);
        const bool goes_left = split.condition.goes_left(values_[column.first + row]);
        leaving |= std::uint64_t{goes_left != zero_goes_left} << row;
      }
      link = zero_goes_left ? split.left : split.right;
      if (leaving == 0) continue;
      const std::uint32_t other = zero_goes_left ? split.right : split.left;
      if (leaving == rows) {
        link = other;
      } else {
        *end++ = {other, leaving};
        rows ^= leaving;
      }
    }
    const std::uint32_t report = plan_.report(tree, leaf_of(link));
    for (; rows != 0; rows &= rows - 1) leaves[std::countr_zero(rows)] = report;
  }
}

}  // namespace bagblend::detail
