// Screening in 16-bit integers.
//
// The sign of a score ignores the lengths of plane and point, so each is stretched to a length of
// at most kRadius and rounded. If that moves them by e and f, then by Cauchy-Schwarz their integer
// dot product is within kRadius × (e + f) + e × f of the stretched score. Outside that *band* the
// integer decides; inside it, exact.simd.hpp does. So screening changes the speed, never a result.
//
// A long vector would keep few bits per value, so the limit applies to each *chunk* of it. The
// chunks' products are shifted right before they are added, to stay within 32 bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "pocket/model/axes.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// Rounding adds at most 6 to a chunk's length, so no product of chunks leaves 32 bits.
inline constexpr double kRadius = 46000;
inline constexpr std::size_t kChunk = 128;
inline constexpr std::size_t kChunkPairs = kChunk / 2;
// No value is larger, so that each fits in 16 bits.
inline constexpr double kPeak = 32000;
// Kernels may read this many values past the end of a rounded vector.
inline constexpr std::size_t kOverrun = 32;

// Rounded coordinates are multiplied two at a time.
constexpr std::size_t pairs_in(std::size_t width) { return divide_up(width, 2); }

// The length of a rounded vector that is padded to whole SIMD vectors.
constexpr std::size_t padded_length(std::size_t pairs) { return round_up(2 * pairs, kOverrun); }

constexpr std::size_t chunks_in(std::size_t pairs) { return divide_up(pairs, kChunkPairs); }

constexpr int shift_for(std::size_t pairs) {
  return static_cast<int>(std::bit_width(chunks_in(pairs) - 1));
}

// The half-width of the band, after the shift.
inline double band_for(std::size_t pairs, double plane_error, double point_error) {
  const auto chunks = static_cast<double>(chunks_in(pairs));
  const double rounding =
      kRadius * std::sqrt(chunks) * (plane_error + point_error) + plane_error * point_error;
  // The shifts lose under 16 per chunk. The float64 score and the stretch are off by under 8, and
  // scores that are compared as float32 by under 512.
  return rounding / (1 << shift_for(pairs)) + 16 * chunks + 1024;
}

// Writes the rounded points of `rows`, which ascend, and how far rounding moved each. They lie
// `spacing` apart, which is at least axes.stride().
BAGBLEND_DECLARE_KERNELS(void round_points(const Axes& axes, const Features& features,
                                           std::span<const std::uint32_t> rows,
                                           std::int16_t* points, std::size_t spacing,
                                           double* errors);)

}  // namespace bagblend::detail
