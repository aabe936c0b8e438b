// The kernels that load a node. Their sums are of whole numbers, and so the same at any width.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"
#include "tree/train/sample_rows.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

// The arrays that these kernels write have room for this many more entries than the node has rows.
inline constexpr std::size_t kNodeSlack = 16;

struct CountTotals {
  std::uint32_t all;
  std::uint32_t odd_labels;
  std::uint32_t largest;
};

BAGBLEND_DECLARE_KERNELS(
    // Also writes each count as a weight.
    CountTotals sum_counts(const SampleRows& sample, double* weights);
    TargetRange range_of(std::span<const double> targets);
    // Writes weight × scaled target for each, and returns their sum.
    double scale_targets(std::span<const double> targets, const double* weights, TargetScale scale,
                         double* weighted);)

}  // namespace bagblend::detail
