// Reads several columns' ranks of a row as one vector.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/node.hpp"

BAGBLEND_SIMD_BEGIN

// Takes 1 to Width columns. Any further lanes hold ranks of no meaning.
template <std::size_t Width>
class RankReader {
 public:
  [[gnu::always_inline]] RankReader(const Node& node, std::span<const std::uint32_t> columns) {
    for (std::size_t lane = 0; lane < Width; ++lane) {
      const std::size_t used = std::min(lane, columns.size() - 1);
      columns_[lane] = node.ranks(columns[used]);
      same_stride_ &= columns_[lane].stride == columns_[0].stride;
      adjacent_ &= columns_[lane].data == columns_[0].data + used;
    }
  }

  [[gnu::always_inline]] Vec<std::uint32_t, Width> operator()(std::uint32_t row) const {
    return adjacent_ ? load<std::uint32_t, Width>(&columns_[0][row])
                     : gather(row, std::make_index_sequence<Width>());
  }

  [[gnu::always_inline]] void prefetch(std::uint32_t row) const {
    if (adjacent_) return __builtin_prefetch(&columns_[0][row]);
#pragma GCC unroll 16
    for (const ColumnRanks& column : columns_) __builtin_prefetch(&column[row]);
  }

 private:
  // Single loads beat the gather instructions.
  template <std::size_t... Lane>
  [[nodiscard, gnu::always_inline]] Vec<std::uint32_t, Width> gather(
      std::uint32_t row, std::index_sequence<Lane...> /*lanes*/) const {
    if (!same_stride_) return Vec<std::uint32_t, Width>{columns_[Lane][row]...};
    const std::size_t offset = row * columns_[0].stride;
    return Vec<std::uint32_t, Width>{columns_[Lane].data[offset]...};
  }

  ColumnRanks columns_[Width];
  bool same_stride_ = true;
  bool adjacent_ = true;
};

BAGBLEND_SIMD_END
