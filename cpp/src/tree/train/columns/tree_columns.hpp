// The columns that one tree may split on: those that all members share, and then any of its own.
// Searches read ranks, bins and values only through this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/tree_description.hpp"
#include "tree/train/columns/ranked_table.hpp"

namespace bagblend::detail {

class TreeColumns {
 public:
  // `own` has the same rows and resolution, so its ranks have as many bits. It has a column for
  // each of the encodings.
  TreeColumns(const RankedTable& shared, const RankedTable& own,
              std::span<const Encoding> encodings)
      : shared_(shared), own_(own), encodings_(encodings), first_own_(shared.columns()) {}

  [[nodiscard]] std::span<const Encoding> encodings() const { return encodings_; }
  // The column of the data that this one is, or encodes.
  [[nodiscard]] std::uint32_t source(std::uint32_t column) const {
    return is_shared(column) ? column : encodings_[column - first_own_].column;
  }
  // As in Condition.
  [[nodiscard]] std::uint32_t encoding(std::uint32_t column) const {
    return is_shared(column) ? 0 : static_cast<std::uint32_t>(column - first_own_ + 1);
  }

  [[nodiscard]] const RankedTable& shared() const { return shared_; }
  [[nodiscard]] bool is_shared(std::size_t column) const { return column < first_own_; }
  [[nodiscard]] unsigned rank_bits() const { return shared_.rank_bits(); }
  [[nodiscard]] std::uint32_t missing_rank() const { return shared_.missing_rank(); }

  [[nodiscard]] ColumnRanks ranks(std::size_t column, RankLayout layout) const {
    return is_shared(column) ? shared_.ranks(column, layout)
                             : own_.ranks(column - first_own_, RankLayout::by_column);
  }
  [[nodiscard]] std::uint32_t rank(std::size_t row, std::size_t column) const {
    const SparseTable* sparse = shared_.sparse_table();
    return sparse != nullptr ? sparse->rank(row, column)
                             : ranks(column, RankLayout::by_column)[row];
  }
  [[nodiscard]] double value(std::size_t row, std::size_t column) const {
    return is_shared(column) ? shared_.value(row, column) : own_.value(row, column - first_own_);
  }
  [[nodiscard]] Bins bins(std::size_t column, std::size_t resolution) const {
    return is_shared(column) ? shared_.bins(column, resolution)
                             : own_.bins(column - first_own_, resolution);
  }
  [[nodiscard]] std::size_t most_bins(std::size_t resolution) const {
    return std::max(shared_.most_bins(resolution), own_.most_bins(resolution));
  }
  [[nodiscard]] const SparseColumn* sparse(std::size_t column) const {
    return is_shared(column) ? shared_.sparse(column) : nullptr;
  }

 private:
  const RankedTable& shared_;
  const RankedTable& own_;
  std::span<const Encoding> encodings_;
  std::size_t first_own_;
};

}  // namespace bagblend::detail
