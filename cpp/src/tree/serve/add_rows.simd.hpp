#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

// Adds row indices[i] of the table to row i of the sums. It takes `Width` outputs at a time from
// `first` on, and then those that are left in narrower vectors.
template <class Index, std::size_t Width = kLanes<double>>
[[gnu::always_inline]] inline void add_rows(std::span<const Index> indices, const double* table,
                                            std::size_t outputs, double* sums,
                                            std::size_t first = 0) {
  const std::size_t end = first + (outputs - first) / Width * Width;
  if (end - first == Width) {
    double* target = sums + first;
#pragma GCC unroll 4
    for (const Index index : indices) {
      const double* source = table + index * outputs + first;
      if constexpr (Width == 1) {
        *target += *source;
      } else {
        store(target, load<double, Width>(target) + load<double, Width>(source));
      }
      target += outputs;
    }
  } else if (end > first) {
    for (std::size_t row = 0; row < indices.size(); ++row) {
      for (std::size_t output = first; output < end; output += kLanes<double>) {
        double* target = sums + row * outputs + output;
        store(target, load(target) + load(table + indices[row] * outputs + output));
      }
    }
  }
  if constexpr (Width > 1) add_rows<Index, Width / 2>(indices, table, outputs, sums, end);
}

BAGBLEND_SIMD_END
