// Screening in 16-bit integers.
//
// The sign of a score ignores the lengths of plane and point, so each is stretched to a length of
// at most kRadius and rounded. If that moves them by e and f, then by Cauchy-Schwarz their integer
// dot product is within kRadius × (e + f) + e × f of the stretched score. Outside that band the
// integer decides; inside it, exact.simd.hpp does. So screening changes the speed, never a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "learners/pocket/axes.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// Rounding adds at most 2,049 to a length, so no dot product leaves 32 bits.
inline constexpr double kRadius = 44000;

// Rounded coordinates are multiplied two at a time.
constexpr std::size_t pairs_in(std::size_t width) { return divide_up(width, 2); }

// Kernels may read or write this many values past the end of a rounded vector.
inline constexpr std::size_t kOverrun = 32;

// The half-width of the band. The last term covers the rounding of the float64 score and of the
// stretch (under 8), and of scores that are compared as float32 (under 512).
constexpr double band_for(double plane_error, double point_error) {
  return kRadius * (plane_error + point_error) + plane_error * point_error + 1024;
}

// Writes the listed rows' rounded points, axes.stride() apart, and how far rounding moved each.
BAGBLEND_DECLARE_KERNELS(void round_points(const Axes& axes, const Features& features,
                                           std::span<const std::uint32_t> rows,
                                           std::int16_t* points, double* errors);)

}  // namespace bagblend::detail
