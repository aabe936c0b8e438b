// Rounding to 16 bits, and integer dot products; rounding.hpp gives the error bound.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "learners/pocket/exact.simd.hpp"
#include "learners/pocket/rounding.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

// A lane holds a pair of rounded coordinates, or a sum of their products.
using Ints = Vec<std::int32_t>;
inline constexpr std::size_t kInts = kLanes<std::int32_t>;

// The tile of multiply_tile() that fills the registers.
inline constexpr std::size_t kTileVectors = kVectorBytes == 64 ? 4 : 2;
inline constexpr std::size_t kTileHeight = kVectorBytes == 64 ? 6 : 5;

// The squared length of `values`, or more if one of them would not fit 16 bits at kRadius.
[[gnu::always_inline]] inline double span_squared(const double* values, std::size_t stride) {
  Doubles squares{};
  Doubles largest{};
  for (std::size_t at = 0; at < stride; at += kDoubles) {
    const Doubles square = load(values + at) * load(values + at);
    squares += square;
    largest = maximum(largest, square);
  }
  constexpr double kLargestShare = (32767 / kRadius) * (32767 / kRadius);
  return maximum(fold<Fold::sum>(squares), fold<Fold::largest>(largest) * (1 / kLargestShare));
}

// Where float64 would underflow or overflow, everything rounds to zero, which decides nothing.
[[gnu::always_inline]] inline double stretch_for(double span_squared) {
  return kRadius / std::sqrt(maximum(span_squared, 0x1p-900));
}

// Writes values × stretch, rounded, and returns the square of the distance that rounding moved.
[[gnu::always_inline]] inline double round_to(std::int16_t* rounded, const double* values,
                                              std::size_t stride, double stretch) {
  // Adding this leaves the nearest integer in the low bits.
  constexpr double kShift = 0x1.8p52;
  Doubles squares{};
  for (std::size_t at = 0; at < stride; at += kDoubles) {
    const Doubles stretched = load(values + at) * stretch;
    const Doubles shifted = stretched + kShift;
    const Doubles error = (shifted - kShift) - stretched;
    squares += error * error;
#if BAGBLEND_VECTOR_BYTES == 64
    store(rounded + at, _mm512_maskz_cvtepi64_epi16(0xFF, reinterpret<__m512i>(shifted)));
#else
    const auto parts = reinterpret<Vec<std::int16_t>>(shifted);
    for (std::size_t lane = 0; lane < kDoubles; ++lane) rounded[at + lane] = parts[4 * lane];
#endif
  }
  return fold<Fold::sum>(squares);
}

[[gnu::always_inline]] inline Ints load_pairs(const std::int16_t* source) {
  return reinterpret<Ints>(load(source));
}

[[gnu::always_inline]] inline Ints broadcast_pair(const std::int16_t* source) {
  std::int32_t pair = 0;
  std::memcpy(&pair, source, sizeof pair);
  return broadcast(pair);
}

// Adds to each lane the dot product of the two pairs in it.
[[gnu::always_inline]] inline Ints add_pair_products(Ints sums, Ints first, Ints second) {
#if BAGBLEND_VECTOR_BYTES == 64
  return reinterpret<Ints>(_mm512_dpwssd_epi32(
      reinterpret<__m512i>(sums), reinterpret<__m512i>(first), reinterpret<__m512i>(second)));
#elif BAGBLEND_VECTOR_BYTES == 32
  return sums + reinterpret<Ints>(
                    _mm256_madd_epi16(reinterpret<__m256i>(first), reinterpret<__m256i>(second)));
#elif defined(__x86_64__)
  return sums + reinterpret<Ints>(
                    _mm_madd_epi16(reinterpret<__m128i>(first), reinterpret<__m128i>(second)));
#else
  return sums + ((first << 16) >> 16) * ((second << 16) >> 16) + (first >> 16) * (second >> 16);
#endif
}

// Bit i is set if first[i] > second[i].
[[gnu::always_inline]] inline std::uint64_t greater_bits(Ints first, Ints second) {
#if BAGBLEND_VECTOR_BYTES == 64
  return _mm512_cmpgt_epi32_mask(reinterpret<__m512i>(first), reinterpret<__m512i>(second));
#else
  return mask_bits(first > second);
#endif
}

// sums[i][j] = lines[i] · each lane of the panel's vector j. A *panel* holds many rounded vectors
// side by side, one a lane: pair p of them all starts at panel + p × 2 × PanelLanes.
template <std::size_t PanelLanes, std::size_t Height, std::size_t Vectors>
[[gnu::always_inline]] inline void multiply_tile(const std::int16_t* const* lines,
                                                 const std::int16_t* panel, std::size_t pairs,
                                                 Ints (&sums)[Height][Vectors]) {
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
    sums[cell / Vectors][cell % Vectors] = Ints{};
  }
  std::size_t pair = 0;
  do {
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
      Ints& sum = sums[cell / Vectors][cell % Vectors];
      sum = add_pair_products(sum, broadcast_pair(lines[cell / Vectors] + 2 * pair),
                              load_pairs(panel + 2 * (pair * PanelLanes + cell % Vectors * kInts)));
    }
  } while (++pair < pairs);
}

BAGBLEND_SIMD_END
