// Ranks that are spaced in proportion to the values: RankSpacing::by_value.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tree/train/columns/sorted_columns.hpp"

namespace bagblend::detail {

// `value_of` takes one of the sorted rows.
template <class ValueOf>
void rank_by_value(const SortedColumn& sorted, const ValueOf& value_of, std::uint32_t* ranks) {
  constexpr double kSpan = 0x1p31 - 2;
  for (const std::uint32_t row : sorted.rows.subspan(sorted.present())) ranks[row] = ~0U;
  if (sorted.present() == 0) return;
  // Halves, so that the range cannot overflow.
  const double low = value_of(sorted.rows[0]) / 2;
  const double range = value_of(sorted.rows[sorted.present() - 1]) / 2 - low;
  std::uint32_t rank = 1;
  for (std::size_t place = 0; place < sorted.present(); ++place) {
    if (place > 0 && sorted.ranks[place] != sorted.ranks[place - 1]) {
      const double share = (value_of(sorted.rows[place]) / 2 - low) / range;
      const bool is_share = share >= 0 && share <= 1;
      rank = std::max(rank + 1, static_cast<std::uint32_t>(is_share ? share * kSpan : 0));
    }
    ranks[sorted.rows[place]] = rank;
  }
}

}  // namespace bagblend::detail
