// The training features as trees search them.
//
// A value's *rank* is its place among its column's distinct values, from 1; missing ranks above
// all. Its *bin* groups neighbouring ranks. A column of few values has a bin for each. Any other
// has a power of two of them, so that a node can merge them by dropping bits.
//
// Takes ten bytes a value.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "learners/splits/sorted_columns.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// One column's bins as a node sees them. Missing values are in bin `count`.
struct Bins {
  const std::uint16_t* finest;
  std::span<const std::uint32_t> last_ranks;
  unsigned shift;
  std::size_t count;

  [[nodiscard]] std::size_t of(std::uint32_t row) const { return finest[row] >> shift; }
  [[nodiscard]] std::uint32_t last_rank(std::size_t bin) const {
    return last_ranks[((bin + 1) << shift) - 1];
  }
  [[nodiscard]] std::uint32_t first_rank(std::size_t bin) const {
    return bin == 0 ? 1 : last_rank(bin - 1) + 1;
  }
};

class RankedTable {
 public:
  // A whole vector may be read from any rank on.
  static constexpr std::size_t kPadding = 16;

  // `resolution` is the most bins that a node will ask for. `by_row` adds a copy of the ranks in
  // C order, which pays in trees deep enough to have small nodes.
  RankedTable(const Features& features, std::size_t resolution, bool by_row, Job& job);

  // Every rank fits in this many bits, and missing has them all set.
  [[nodiscard]] unsigned rank_bits() const { return rank_bits_; }
  [[nodiscard]] std::uint32_t missing_rank() const { return ~0U >> (32 - rank_bits_); }
  // The layouts that suit reading one column of many rows, and many columns of few rows.
  [[nodiscard]] const MatrixView<std::uint32_t>& by_column() const { return by_column_; }
  [[nodiscard]] const MatrixView<std::uint32_t>& by_row() const { return by_row_; }

  // A resolution is a power of two.
  [[nodiscard]] Bins bins(std::size_t column, std::size_t resolution) const {
    const std::vector<std::uint32_t>& last_ranks = last_ranks_[column];
    const bool merges = distinct_[column] > kFewValues && resolution < resolution_;
    const unsigned shift =
        merges ? std::countr_zero(resolution_) - std::countr_zero(resolution) : 0;
    return {&bins_[column * by_column_.rows], last_ranks, shift, last_ranks.size() >> shift};
  }
  // The most bins that any column has at this resolution.
  [[nodiscard]] std::size_t most_bins(std::size_t resolution) const {
    return std::max(most_few_values_, has_many_values_ ? std::min(resolution, resolution_) : 0);
  }

 private:
  static constexpr std::size_t kFewValues = 64;

  void add(const SortedColumn& sorted);
  void transpose(Job& job);

  std::size_t resolution_;
  unsigned rank_bits_;
  Buffer<std::uint32_t> column_ranks_;
  Buffer<std::uint32_t> row_ranks_;
  MatrixView<std::uint32_t> by_column_;
  MatrixView<std::uint32_t> by_row_;
  Buffer<std::uint16_t> bins_;
  // For each column and bin, the highest rank in it or before it.
  std::vector<std::vector<std::uint32_t>> last_ranks_;
  std::vector<std::size_t> distinct_;
  std::size_t most_few_values_ = 0;
  bool has_many_values_ = false;
};

}  // namespace bagblend::detail
