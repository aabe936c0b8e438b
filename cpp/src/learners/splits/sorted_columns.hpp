// Sorts each column once for all members. A learner keeps only what it needs of the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/matrix.hpp"
#include "runtime/function_ref.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

struct SortedColumn {
  std::size_t column;
  // Every row: by value, then the missing ones. Rows of equal value ascend, and -0.0 equals 0.0.
  std::span<const std::uint32_t> rows;
  // For each present row, in that order: how many distinct values are below its own.
  std::span<const std::uint32_t> ranks;

  [[nodiscard]] std::size_t present() const { return ranks.size(); }
  [[nodiscard]] std::size_t distinct() const { return ranks.empty() ? 0 : ranks.back() + 1; }
};

// Calls `take` once for each column, on many threads at once. The spans last for that call.
void sort_columns(const Features& features, Job& job, FunctionRef<void(const SortedColumn&)> take);

}  // namespace bagblend::detail
