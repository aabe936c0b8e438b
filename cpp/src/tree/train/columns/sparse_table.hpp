// The ranks of sparse features: each column's nonzero entries by rank, and each row's by column.
// It takes 12 bytes per stored value and 8 per column.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "tree/train/columns/radix_sort.hpp"

namespace bagblend::detail {

// Ranks are those of RankSpacing::by_value for the dense table.
class SparseTable {
 public:
  SparseTable(const Features& features, Job& job);

  [[nodiscard]] std::size_t columns() const { return columns_.size() - 1; }
  [[nodiscard]] std::size_t entries() const { return by_column_.size(); }
  [[nodiscard]] double entries_per_row() const {
    return static_cast<double>(entries()) / static_cast<double>(by_row_.rows);
  }

  // Of no meaning if all the rows have a zero there, or none.
  [[nodiscard]] std::uint32_t zero_rank(std::size_t column) const {
    return columns_[column].zero_rank;
  }
  // The rows that are not zero, keyed by rank, ascending.
  [[nodiscard]] std::span<const Keyed> column(std::size_t index) const {
    return {by_column_.data() + columns_[index].start,
            by_column_.data() + columns_[index + 1].start};
  }
  // Each stored value's rank, or 0 for a stored zero.
  [[nodiscard]] const SparseView<std::uint32_t>& by_row() const { return by_row_; }
  [[nodiscard]] std::uint32_t rank(std::size_t row, std::size_t column) const {
    const std::uint32_t stored = by_row_(row, column);
    return stored != 0 ? stored : zero_rank(column);
  }

 private:
  struct Column {
    std::uint32_t start = 0;
    std::uint32_t zero_rank = 0;
  };

  template <class T>
  void rank_columns(const SparseView<T>& view, Job& job);

  std::vector<Column> columns_;
  Buffer<Keyed> by_column_;
  std::vector<std::uint32_t> row_ranks_;
  SparseView<std::uint32_t> by_row_;
};

}  // namespace bagblend::detail
