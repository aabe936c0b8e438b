// The sums of a column's left side: stored for block boundaries, taken on demand inside a block.
// A *point* is those sums at one position: a ClassSums for each class.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/simd.hpp"
#include "tree/train/stump/lane_sums.simd.hpp"

BAGBLEND_SIMD_BEGIN

template <class ClassSums>
class ColumnSums {
 public:
  explicit ColumnSums(const SearchProblem& problem)
      : problem_(problem), zeros_(problem.columns.longest_mixed_block()), ones_(zeros_.size()) {}

  // Returns the point before each block, the block of missing rows included, and then the totals.
  ClassSums* sum_blocks(const LaneCounts& counts, const BlockedColumn& column) {
    problem_.job.checkpoint();
    const std::size_t classes = problem_.classes;
    const std::size_t blocks = column.blocks() + 1;
    points_.resize(std::max(points_.size(), (blocks + 1) * classes));
    const std::uint32_t* end = column.ends.data();
    std::size_t start = 0;
    for (std::size_t label = 0; label < classes; ++label) {
      ClassSums running = points_[label] = {};
      for (std::size_t block = 1; block <= blocks; ++block, start = *end++) {
        add_rows<true>(problem_, counts, column.by_class.subspan(start, *end - start), running);
        points_[block * classes + label] = running;
      }
    }
    return points_.data();
  }

  // Moves a point from position `first` to `last`, within one block.
  void advance(const LaneCounts& counts, const BlockedColumn& column, std::size_t first,
               std::size_t last, ClassSums* point) {
    const std::uint8_t* lines = counts.planes()[0].data();
    if (problem_.classes > 2) {
      for (std::size_t position = first; position < last; ++position) {
        const std::uint32_t row = column.row_at(position);
        add_rows<false>(problem_, counts, {&row, 1}, point[problem_.labels[row]]);
      }
      return;
    }
    std::size_t ones = 0;
    for (std::size_t position = first; position < last; ++position) {
      const std::uint32_t row = column.row_at(position);
      __builtin_prefetch(lines + std::size_t{row} * kMemberLanes, 0, 2);
      zeros_[position - first - ones] = ones_[ones] = row;
      ones += problem_.labels[row];
    }
    add_rows<false>(problem_, counts, {zeros_.data(), last - first - ones}, point[0]);
    add_rows<false>(problem_, counts, {ones_.data(), ones}, point[1]);
  }

 private:
  const SearchProblem& problem_;
  Buffer<ClassSums> points_;
  // The rows of each of two classes.
  std::vector<std::uint32_t> zeros_;
  std::vector<std::uint32_t> ones_;
};

BAGBLEND_SIMD_END
