// The rows that members left out of their bags, a bit a row and member.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "sampling/row_bits.hpp"
#include "sampling/sampler.hpp"

namespace bagblend::detail {

class LeftOutRows {
 public:
  // Redraws the bags of the plan's members first_member, ..., first_member + members - 1.
  LeftOutRows(const Sampler& sampler, std::size_t first_member, std::size_t members, Job& job);

  // Each of those members' rows in [first_row, end_row), counted from `first_row`. It is a multiple
  // of kRowsPerWord, and so is `end_row` unless it is the number of rows.
  [[nodiscard]] RowSets sets(std::size_t first_row, std::size_t end_row) const {
    return {bits_.row(0) + first_row / kRowsPerWord, bits_.rows(),
            divide_up(end_row - first_row, kRowsPerWord), bits_.columns()};
  }
  // Lists, ascending, the index-th member's rows in such a range, and returns how many. `rows` has
  // room for the whole range.
  std::size_t list(std::size_t index, std::size_t first_row, std::size_t end_row,
                   std::uint32_t* rows) const;

 private:
  Matrix<std::uint64_t> bits_;
};

}  // namespace bagblend::detail
