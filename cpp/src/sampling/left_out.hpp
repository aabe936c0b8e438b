// The rows that members left out of their bags, a bit a row and member.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"
#include "sampling/sampler.hpp"

namespace bagblend::detail {

class LeftOutRows {
 public:
  // Redraws the bags of the plan's members first_member, ..., first_member + members - 1.
  LeftOutRows(const Sampler& sampler, std::size_t first_member, std::size_t members, Job& job);

  // Lists, ascending, the rows in [first_row, end_row) that the index-th of those members left
  // out, and returns how many. `first_row` is a multiple of 64, and so is `end_row` unless it is
  // the number of rows.
  std::size_t list(std::size_t index, std::size_t first_row, std::size_t end_row,
                   std::uint32_t* rows) const;

 private:
  Matrix<std::uint64_t> bits_;
};

}  // namespace bagblend::detail
