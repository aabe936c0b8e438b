// A column's step function, laid out for a vectorised search.
//
// Terms: m ascending thresholds cut a column into m + 1 *steps*; a value's step is the number of
// thresholds below it. A *node* is one cache line of keys. The bottom level of a search tree holds
// the thresholds, and each level above holds the last key of every node below. Every level ends in
// +infinity, so a search never runs off its end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

template <class T>
inline constexpr std::size_t kKeysPerNode = 64 / sizeof(T);

template <class T>
struct SearchTree {
  Buffer<T> keys;
  // Where each level starts in `keys`, from the root down.
  std::vector<std::uint32_t> levels;
};

struct StepFunction {
  std::uint32_t column = 0;
  // The row of `sums` for NaN, after those of the steps.
  std::uint32_t missing_step = 0;
  // The thresholds, and the same rounded down: a float is at most the one just when it is at most
  // the other.
  SearchTree<double> doubles;
  SearchTree<float> floats;
  // (steps + 1, outputs).
  std::vector<double> sums;
};

BAGBLEND_DECLARE_KERNELS(
    // Adds each function's value, in order, to the (rows, outputs) sums.
    void add_step_functions(std::span<const StepFunction> functions, const Features& block,
                            bool has_missing, std::size_t outputs, double* sums);)

}  // namespace bagblend::detail
