// The training features as trees search them.
//
// A value's *rank* orders it among its column's values. Ranks start at 1, and missing ranks above
// all. A *bin* groups neighbouring ranks. In a column of few values the ranks are consecutive, and
// each is a bin. In any other they have gaps, so that their high bits are their bin, and a node
// merges bins by dropping more bits.
//
// The ranks are held twice, by column and by row, because trees wait on memory more than on
// arithmetic. That takes eight bytes a value, and up to twelve with the padding of rows. A sparse
// table has lists of its uncommon ranks in place of the copy by row.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "tree/train/columns/radix_sort.hpp"
#include "tree/train/columns/sorted_columns.hpp"
#include "tree/train/columns/sparse_table.hpp"

namespace bagblend::detail {

enum class RankSpacing : std::uint8_t {
  by_bin,
  // For random thresholds: in proportion to the values, to 2^-31 of the column's range, but never
  // merging two of them. Missing has all 32 bits set, and there are no bins.
  by_value,
};

enum class RankLayout : std::uint8_t { by_column, by_row };

// One column's ranks. kRanksPerLine entries may be read from any row's.
struct ColumnRanks {
  const std::uint32_t* data;
  std::size_t stride;

  const std::uint32_t& operator[](std::size_t row) const { return data[row * stride]; }
};

inline constexpr std::size_t kRanksPerLine = 16;
// A resolution is a number of bins: a power of two, and at least this.
inline constexpr std::size_t kLowestResolution = 32;

// The lowest and highest ranks that are not missing. low > high if there are none.
struct RankRange {
  std::uint32_t low;
  std::uint32_t high;
};

// One column's bins at some resolution. Missing values are in bin `count`.
struct Bins {
  std::uint32_t shift;
  // How many bins of this width lie below bin 0.
  std::uint32_t skipped;
  std::uint32_t count;
  std::uint32_t offset_bits;
  // How many distinct values come before each of the table's finest bins; empty in a column of few
  // values.
  std::span<const std::uint32_t> values_before;

  [[nodiscard]] std::uint32_t first_rank(std::uint32_t bin) const {
    return (skipped + bin) << shift;
  }
  [[nodiscard]] bool may_hold_several_values(std::uint32_t bin) const {
    return shift > 0 && values_before[((first_rank(bin + 1) - 1) >> offset_bits) + 1] >
                            values_before[first_rank(bin) >> offset_bits] + 1;
  }
  // Spends the bins on the ranks that a node has. Deep in a tree of few columns, those are a narrow
  // range.
  void narrow_to(RankRange range) {
    if (range.low > range.high) range.low = range.high;
    shift = std::min<std::uint32_t>(shift, std::bit_width((range.high - range.low) / count));
    skipped = range.low >> shift;
    count = (range.high >> shift) - skipped + 1;
  }
};

// A column in which nearly all the rows have one rank.
struct SparseColumn {
  // 0 in any other column.
  std::uint32_t common_rank = 0;
  // The other rows, keyed by rank, ascending.
  std::vector<Keyed> others;
};

class RankedTable {
 public:
  // Ranks only `columns`, which ascend, and keeps a view of the features. `resolution` is the
  // highest that a node will ask for. The copy by row is made only if `by_row`: it pays in trees
  // deep enough to have small nodes.
  RankedTable(const Features& features, std::span<const std::uint32_t> columns, RankSpacing spacing,
              std::size_t resolution, bool by_row, Job& job);

  // Sparse features have only a sparse_table().
  RankedTable(const Features& sparse_features, Job& job);

  // A table that one tree fills for itself: reset() gives it the rows and resolution of `shared`.
  RankedTable() = default;
  void reset(const RankedTable& shared, std::size_t columns);
  // Gives rows[i] the value values[cells[i]], which is finite. Other rows must not be read.
  void set_column(std::size_t column, std::span<const std::uint32_t> rows,
                  std::span<const std::uint32_t> cells, std::span<const float> values, Job& job);

  [[nodiscard]] std::size_t rows() const { return by_column_.rows; }
  [[nodiscard]] std::size_t columns() const { return by_column_.columns; }
  // Every rank fits in this many bits, and missing has them all set.
  [[nodiscard]] unsigned rank_bits() const { return bin_bits_ + offset_bits_; }
  [[nodiscard]] std::uint32_t missing_rank() const { return ~0U >> (32 - rank_bits()); }
  // The layout that is quicker for reading so many rows and columns.
  [[nodiscard]] RankLayout layout_for(std::size_t rows, std::size_t columns) const;
  [[nodiscard]] ColumnRanks ranks(std::size_t column, RankLayout layout) const {
    const RankView& view = layout == RankLayout::by_row ? by_row_ : by_column_;
    return {&view(0, column), view.row_stride};
  }
  [[nodiscard]] double value(std::size_t row, std::size_t column) const {
    return features_.visit_any([=](const auto& view) -> double { return view(row, column); });
  }

  [[nodiscard]] Bins bins(std::size_t column, std::size_t resolution) const {
    if (distinct_[column] <= kFewValues) return {0, 0, distinct_[column] + 1, offset_bits_, {}};
    const unsigned kept_bits = std::min<unsigned>(std::countr_zero(resolution), bin_bits_);
    return {rank_bits() - kept_bits, 0, (1U << kept_bits) - 1, offset_bits_,
            values_before_[column]};
  }
  // The most bins that any column has at this resolution.
  [[nodiscard]] std::size_t most_bins(std::size_t resolution) const {
    return std::max(most_few_values_, has_many_values_ ? resolution : 0);
  }
  // As find_originals gives them.
  [[nodiscard]] std::span<const std::uint32_t> originals() const { return originals_; }
  [[nodiscard]] const SparseTable* sparse_table() const {
    return sparse_table_ ? &*sparse_table_ : nullptr;
  }
  // Whether most columns of dense features are sparse. A few would save nothing, since the rest are
  // read in vectors.
  [[nodiscard]] bool is_sparse() const { return !sparse_.empty(); }
  // Null unless both the table and the column are sparse.
  [[nodiscard]] const SparseColumn* sparse(std::size_t column) const {
    return is_sparse() && sparse_[column].common_rank != 0 ? &sparse_[column] : nullptr;
  }

 private:
  using RankView = MatrixView<std::uint32_t>;
  static constexpr std::size_t kFewValues = 64;

  // Writes the rank of each of the sorted rows.
  void add(const SortedColumn& sorted, std::uint32_t* ranks);
  void count_bins(std::size_t distinct);
  void list_if_sparse(const SortedColumn& sorted);
  void transpose(std::span<const std::uint32_t> columns, Job& job);

  Features features_;
  // What features_ views, in a table of one tree.
  Buffer<float> own_values_;
  RankSpacing spacing_ = RankSpacing::by_bin;
  unsigned bin_bits_ = 0;
  unsigned offset_bits_ = 0;
  Buffer<std::uint32_t> column_ranks_;
  Buffer<std::uint32_t> row_ranks_;
  RankView by_column_;
  RankView by_row_;
  std::vector<std::vector<std::uint32_t>> values_before_;
  std::vector<std::uint32_t> distinct_;
  std::vector<std::uint32_t> originals_;
  std::vector<SparseColumn> sparse_;
  std::optional<SparseTable> sparse_table_;
  std::size_t most_few_values_ = 0;
  bool has_many_values_ = false;
};

}  // namespace bagblend::detail
