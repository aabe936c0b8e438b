// Screening in 16-bit integers.
//
// The sign of a score ignores the lengths of plane and point, so each is stretched to a length of
// at most kRadius and rounded. If that moves them by e and f, then by Cauchy-Schwarz their integer
// dot product is within kRadius × (e + f) + e × f of the stretched score. Outside that *band* the
// integer decides; inside it, exact.simd.hpp does. So screening changes the speed, never a result.
//
// A long vector would keep few bits a value, so the limit applies to each *chunk* of it. The
// chunks' products are shifted right before they are added, to stay within 32 bits.
#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "learners/pocket/axes.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// Rounding adds at most 6 to a chunk's length, so no product of chunks leaves 32 bits.
inline constexpr double kRadius = 46000;
inline constexpr std::size_t kChunk = 128;
inline constexpr std::size_t kChunkPairs = kChunk / 2;
// No value is larger, so that two add up within 16 bits.
inline constexpr double kPeak = 16383;

// Rounded coordinates are multiplied two at a time.
constexpr std::size_t pairs_in(std::size_t width) { return divide_up(width, 2); }

constexpr std::size_t chunks_in(std::size_t pairs) { return divide_up(pairs, kChunkPairs); }

constexpr int shift_for(std::size_t pairs) {
  return static_cast<int>(std::bit_width(chunks_in(pairs) - 1));
}

// The half-width of the band, after the shift.
inline double band_for(std::size_t pairs, double plane_error, double point_error) {
  const auto chunks = static_cast<double>(chunks_in(pairs));
  const double rounding =
      kRadius * std::sqrt(chunks) * (plane_error + point_error) + plane_error * point_error;
  // The shifts lose under 16 a chunk. The float64 score and the stretch are off by under 8, and
  // scores that are compared as float32 by under 512.
  return rounding / (1 << shift_for(pairs)) + 16 * chunks + 1024;
}

// Where round_points writes, row after row.
struct RoundedPoints {
  std::int16_t* values = nullptr;
  // Between rows of `values`; at least axes.stride().
  std::size_t spacing = 0;
  // How far rounding moved each point.
  double* errors = nullptr;
  // The points before rounding, axes.stride() apart, if they are wanted.
  double* exact = nullptr;
};

// `rows` ascend.
BAGBLEND_DECLARE_KERNELS(void round_points(const Axes& axes, const Features& features,
                                           std::span<const std::uint32_t> rows,
                                           const RoundedPoints& out);)

}  // namespace bagblend::detail
