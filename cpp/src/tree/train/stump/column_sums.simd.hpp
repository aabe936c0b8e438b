// The sums of a column's left side: stored for block boundaries, taken on demand inside a block.
// A *point* is one Sums a class.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/simd.hpp"
#include "tree/train/stump/lane_sums.simd.hpp"

BAGBLEND_SIMD_BEGIN

template <class Sums>
class ColumnSums {
 public:
  explicit ColumnSums(const SearchProblem& problem)
      : problem_(problem),
        tables_(std::min<std::size_t>(2 * problem.columns.tiles() - 1, 16)),
        lows_(problem.columns.longest_mixed_block()),
        highs_(lows_.size()) {}

  // Columns are summed together so that each tile is fetched from memory once for all of them.
  [[nodiscard]] std::size_t columns_per_pass() const { return tables_.size(); }

  void sum_blocks(const LaneCounts& counts, std::span<const std::uint32_t> columns) {
    for (std::size_t tile = 0; tile < problem_.columns.tiles(); ++tile) {
      problem_.job.checkpoint();
      for (std::size_t slot = 0; slot < columns.size(); ++slot) {
        sum_tile(counts, problem_.columns[columns[slot]], tile, tables_[slot]);
      }
    }
  }

  // For the pass's column number `slot`: the point before each block, the block of missing rows
  // included, and then the totals.
  [[nodiscard]] Sums* points(std::size_t slot) { return tables_[slot].data(); }

  // Moves a point from position `first` to `last`, within one block.
  void advance(const LaneCounts& counts, const BlockedColumn& column, std::size_t first,
               std::size_t last, Sums* point) {
    const std::uint8_t* lines = counts.planes()[0].data();
    if (problem_.classes > 2) {
      for (std::size_t position = first; position < last; ++position) {
        const std::uint32_t row = column.row_at(position);
        add_rows<false>(problem_, counts, {&row, 1}, point[problem_.labels[row]]);
      }
      return;
    }
    std::size_t highs = 0;
    for (std::size_t position = first; position < last; ++position) {
      const std::uint32_t row = column.row_at(position);
      __builtin_prefetch(lines + std::size_t{row} * kBagLanes, 0, 2);
      lows_[position - first - highs] = highs_[highs] = row;
      highs += problem_.labels[row];
    }
    add_rows<false>(problem_, counts, {lows_.data(), last - first - highs}, point[0]);
    add_rows<false>(problem_, counts, {highs_.data(), highs}, point[1]);
  }

 private:
  void sum_tile(const LaneCounts& counts, const BlockedColumn& column, std::size_t tile,
                Buffer<Sums>& table) const {
    const std::size_t classes = problem_.classes;
    const std::size_t blocks = column.blocks() + 1;
    if (tile == 0) {
      table.resize(std::max(table.size(), (blocks + 1) * classes));
      std::fill_n(table.begin(), classes, Sums{});
    }
    const std::uint32_t* end = &column.ends[tile * classes * blocks];
    std::size_t start = tile == 0 ? 0 : end[-1];
    for (std::size_t label = 0; label < classes; ++label) {
      Sums running{};
      for (std::size_t block = 1; block <= blocks; ++block, start = *end++) {
        add_rows<true>(problem_, counts, column.grouped.subspan(start, *end - start), running);
        Sums& stored = table[block * classes + label];
        if (tile == 0) stored = Sums{};
        stored.add(running);
      }
    }
  }

  const SearchProblem& problem_;
  std::vector<Buffer<Sums>> tables_;
  std::vector<std::uint32_t> lows_;
  std::vector<std::uint32_t> highs_;
};

BAGBLEND_SIMD_END
