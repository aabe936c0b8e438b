// A column's step function, laid out for a vectorised search.
//
// Terms: m ascending thresholds cut a column into m + 1 *steps*; a value's step is the number of
// thresholds below it. A few thresholds are a *root*, compared one at a time with a vector of rows.
// More form a *level* of *nodes*, each a cache line that is compared at once with one row, and the
// last threshold of every node goes into the level or root above. A level ends in +infinity, which
// stays out of the one above, so a search never runs off its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

template <class T>
inline constexpr std::size_t kThresholdsPerNode = 64 / sizeof(T);

// The most rows that add_step_functions takes.
inline constexpr std::size_t kStepBlockRows = 256;

template <class T>
struct SearchTree {
  std::vector<T> root;
  // From the top down.
  std::vector<Buffer<T>> levels;
};

struct StepFunction {
  std::uint32_t column = 0;
  // The row of `sums` for NaN, after those of the steps.
  std::uint32_t missing_step = 0;
  // The thresholds, and the same rounded down for float rows.
  std::tuple<SearchTree<double>, SearchTree<float>> trees;
  // (steps + 1, outputs).
  std::vector<double> sums;
};

BAGBLEND_DECLARE_KERNELS(
    // Adds each function's value, in order, to the (rows, outputs) sums.
    void add_step_functions(std::span<const StepFunction> functions, const Features& block,
                            bool has_missing, std::size_t outputs, double* sums);)

}  // namespace bagblend::detail
