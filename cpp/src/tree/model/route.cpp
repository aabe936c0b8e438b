// The plain walker, which every compiled layout must match. Many rows are in flight at once, so
// that no step waits for the one before it.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tree/model/tree_member.hpp"
#include "tree/serve/stream_in.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kRowsInFlight = 128;

template <class T>
void route_rows(const MatrixView<T> view, const TreeMember& tree,
                std::span<const std::uint32_t> rows, std::uint32_t* leaves) {
  const Split* splits = tree.splits().data();
  // For each row in flight: where its values start, its place in `rows` and the split it is at.
  std::array<const T*, kRowsInFlight> starts;
  std::array<std::uint32_t, kRowsInFlight> places;
  std::array<std::uint32_t, kRowsInFlight> links;
  std::array<std::uint32_t, kRowsInFlight> columns;
  std::array<T, kRowsInFlight> values;
  std::size_t active = 0;
  for (std::uint32_t next = 0; next < rows.size() || active > 0;) {
    for (; next < rows.size() && active < kRowsInFlight; ++next, ++active) {
      starts[active] = &view(rows[next], 0);
      places[active] = next;
      links[active] = 0;
    }
    // A short loop for each load that can miss the cache lets the most misses overlap.
    for (std::size_t one = 0; one < active; ++one) columns[one] = splits[links[one]].column();
    for (std::size_t one = 0; one < active; ++one)
      values[one] = starts[one][columns[one] * view.column_stride];
    for (std::size_t one = 0; one < active; ++one)
      links[one] = tree.follow(splits[links[one]], values[one]);
    std::size_t kept = 0;
    for (std::size_t one = 0; one < active; ++one) {
      const std::uint32_t link = links[one];
      const std::uint32_t place = places[one];
      leaves[place] = leaf_of(link);
      starts[kept] = starts[one];
      places[kept] = place;
      links[kept] = link;
      kept += !is_leaf(link);
    }
    active = kept;
  }
}

template <class T>
void route_stump(const MatrixView<T> view, const Condition condition,
                 std::span<const std::uint32_t> rows, std::uint32_t* leaves) {
#pragma GCC unroll 4
  for (const std::uint32_t row : rows)
    *leaves++ = !condition.goes_left(view(row, condition.column));
}

}  // namespace

void TreeMember::route(const Features& features, std::span<const std::uint32_t> rows,
                       std::uint32_t* leaves) const {
  if (splits_.empty()) {
    std::fill_n(leaves, rows.size(), 0);
    return;
  }
  if (features.is_sparse()) {
    features.visit_sparse([&](const auto& view) {
      for (const std::uint32_t row : rows) {
        std::uint32_t link = 0;
        while (!is_leaf(link)) link = follow(splits_[link], view(row, splits_[link].column()));
        *leaves++ = leaf_of(link);
      }
    });
    return;
  }
  if (splits_.size() == 1 && encodings_.empty()) {
    features.visit(
        [&](const auto& view) { route_stump(view, splits_[0].condition, rows, leaves); });
    return;
  }
  stream_in(std::as_bytes(splits()), rows.size());
  features.visit([&](const auto& view) { route_rows(view, *this, rows, leaves); });
}

}  // namespace bagblend::detail
