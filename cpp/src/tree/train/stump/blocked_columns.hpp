// The columns in sorted order, cut into blocks whose class sums are quick to take.
//
// Terms: a *position* is a number of sorted rows on the left; it is a *gap* if the value changes
// there. A *block* runs from one gap to a later one; the missing rows form one more, at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// Reading this far past the end of BlockedColumn::by_class is safe.
inline constexpr std::size_t kReadAhead = 512;

struct BlockedColumn {
  static constexpr std::uint32_t kNewValue = 1U << 31U;

  // The rows by value, then the missing ones. kNewValue marks a row that follows a gap.
  std::span<std::uint32_t> sorted;
  // The same order within each class, one class after another.
  std::span<std::uint32_t> by_class;
  // The position of each block's first row. The last is the number of present rows.
  std::vector<std::uint32_t> starts;
  // (classes, blocks + 1): where in `by_class` each class's rows of each block end.
  std::vector<std::uint32_t> ends;

  // Of present rows.
  [[nodiscard]] std::size_t blocks() const { return starts.size() - 1; }
  [[nodiscard]] std::uint32_t present() const { return starts.back(); }
  [[nodiscard]] std::uint32_t row_at(std::size_t position) const {
    return sorted[position] & ~kNewValue;
  }
  [[nodiscard]] bool is_gap(std::size_t position) const {
    return (sorted[position] & kNewValue) != 0;
  }
};

class BlockedColumns {
 public:
  // Only the `used` columns, which ascend, may be read afterwards.
  BlockedColumns(const Features& features, std::span<const std::uint32_t> used,
                 std::span<const std::int32_t> labels, std::size_t classes, Job& job);

  [[nodiscard]] const BlockedColumn& operator[](std::size_t column) const {
    return columns_[column];
  }
  [[nodiscard]] std::size_t size() const { return columns_.size(); }
  // The used columns by how well they split the whole data. A good split found early spares work.
  [[nodiscard]] const std::vector<std::uint32_t>& best_first() const { return best_first_; }
  // A longer block holds a single value.
  [[nodiscard]] std::size_t longest_mixed_block() const { return 2 * block_rows_; }

 private:
  std::size_t block_rows_;
  Buffer<std::uint32_t> rows_;
  std::vector<BlockedColumn> columns_;
  std::vector<std::uint32_t> best_first_;
};

}  // namespace bagblend::detail
