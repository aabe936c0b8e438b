// Reads several columns' ranks of a row as one vector.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/ranked_table.hpp"

BAGBLEND_SIMD_BEGIN

// table[places[lane] & mask] for each lane. Single loads beat the gather instructions.
template <class T, class Place, std::size_t... Lane>
[[gnu::always_inline]] inline Vec<T, sizeof...(Lane)> pick(const T* table, const Place* places,
                                                           Place mask,
                                                           std::index_sequence<Lane...> /*lanes*/) {
  return Vec<T, sizeof...(Lane)>{table[places[Lane] & mask]...};
}

// Takes 1 to Width columns. Any further lanes hold ranks of no meaning.
template <std::size_t Width>
class RankReader {
 public:
  [[gnu::always_inline]] RankReader(const RankView& view, std::span<const std::uint32_t> columns)
      : ranks_(view.data), row_stride_(view.row_stride) {
    for (std::size_t lane = 0; lane < Width; ++lane) {
      const std::size_t used = std::min(lane, columns.size() - 1);
      offsets_[lane] = columns[used] * view.column_stride;
      adjacent_ &= offsets_[lane] == offsets_[0] + used;
    }
  }

  [[gnu::always_inline]] Vec<std::uint32_t, Width> operator()(std::uint32_t row) const {
    const std::uint32_t* start = ranks_ + row * row_stride_;
    return adjacent_ ? load<std::uint32_t, Width>(start + offsets_[0])
                     : pick(start, offsets_, ~std::size_t{0}, std::make_index_sequence<Width>());
  }

  [[gnu::always_inline]] void prefetch(std::uint32_t row) const {
    const std::uint32_t* start = ranks_ + row * row_stride_;
    if (adjacent_) return __builtin_prefetch(start + offsets_[0]);
#pragma GCC unroll 16
    for (const std::size_t offset : offsets_) __builtin_prefetch(start + offset);
  }

 private:
  const std::uint32_t* ranks_;
  std::size_t row_stride_;
  std::size_t offsets_[Width];
  bool adjacent_ = true;
};

BAGBLEND_SIMD_END
