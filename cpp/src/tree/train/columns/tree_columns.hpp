// The columns that one tree may split on: those that all members share, and then any of its own.
// Searches read ranks, bins and values only through this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "tree/train/columns/ranked_table.hpp"

namespace bagblend::detail {

class TreeColumns {
 public:
  // `own` has the same rows and resolution, so its ranks have as many bits.
  explicit TreeColumns(const RankedTable& shared, const RankedTable* own = nullptr)
      : shared_(shared), own_(own), first_own_(shared.columns()) {}

  [[nodiscard]] const RankedTable& shared() const { return shared_; }
  [[nodiscard]] bool is_shared(std::size_t column) const { return column < first_own_; }
  [[nodiscard]] unsigned rank_bits() const { return shared_.rank_bits(); }
  [[nodiscard]] std::uint32_t missing_rank() const { return shared_.missing_rank(); }

  [[nodiscard]] ColumnRanks ranks(std::size_t column, RankLayout layout) const {
    return is_shared(column) ? shared_.ranks(column, layout)
                             : own_->ranks(column - first_own_, RankLayout::by_column);
  }
  [[nodiscard]] double value(std::size_t row, std::size_t column) const {
    return is_shared(column) ? shared_.value(row, column) : own_->value(row, column - first_own_);
  }
  [[nodiscard]] Bins bins(std::size_t column, std::size_t resolution) const {
    return is_shared(column) ? shared_.bins(column, resolution)
                             : own_->bins(column - first_own_, resolution);
  }
  [[nodiscard]] std::size_t most_bins(std::size_t resolution) const {
    return std::max(shared_.most_bins(resolution), own_ ? own_->most_bins(resolution) : 0);
  }
  [[nodiscard]] const SparseColumn* sparse(std::size_t column) const {
    return is_shared(column) ? shared_.sparse(column) : nullptr;
  }

 private:
  const RankedTable& shared_;
  const RankedTable* own_;
  std::size_t first_own_;
};

}  // namespace bagblend::detail
