// Sorts each column once for all members. A learner keeps only what it needs of the result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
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
  // The column alone, by row.
  Features values;

  [[nodiscard]] std::size_t present() const { return ranks.size(); }
  [[nodiscard]] std::size_t distinct() const { return ranks.empty() ? 0 : ranks.back() + 1; }
};

// The columns that any of the members being trained may split on, ascending.
std::vector<std::uint32_t> used_columns(const Training& training);

// Calls `take` once for each of `columns`, on many threads at once. The spans last for that call.
void sort_columns(const Features& features, std::span<const std::uint32_t> columns, Job& job,
                  FunctionRef<void(const SortedColumn&)> take);

}  // namespace bagblend::detail
