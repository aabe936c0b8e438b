// Rounding to 16 bits; rounding.hpp gives the error bound.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "pocket/model/exact.simd.hpp"
#include "pocket/model/rounding.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

// Writes the low 16 bits of each lane, which hold a number within kPeak.
[[gnu::always_inline]] inline void store_low_bits(std::int16_t* target, Doubles values) {
#if BAGBLEND_VECTOR_BYTES == 64
  store(target, _mm512_maskz_cvtepi64_epi16(0xFF, reinterpret<__m512i>(values)));
#elif BAGBLEND_VECTOR_BYTES == 32
  const auto parts = reinterpret<Vec<std::int32_t>>(values);
  const auto whole = reinterpret<__m128i>(__builtin_shufflevector(parts, parts, 0, 2, 4, 6));
  _mm_storeu_si64(target, _mm_packs_epi32(whole, whole));
#else
  const auto parts = reinterpret<Vec<std::int16_t>>(values);
  for (std::size_t lane = 0; lane < kDoubles; ++lane) target[lane] = parts[4 * lane];
#endif
}

// Lane i is the square of what limits the stretch of vector i: the length of its longest chunk, or
// its largest value. read(i, at) gives its coordinates from `at` on.
template <std::size_t Count, class Read>
[[gnu::always_inline]] inline Doubles spans_squared(std::size_t stride, const Read& read) {
  Doubles longest{};
  Doubles peaks[Count] = {};
  for (std::size_t first = 0; first < stride; first += kChunk) {
    Doubles squares[Count] = {};
    for (std::size_t at = first, end = minimum(first + kChunk, stride); at < end; at += kDoubles) {
#pragma GCC unroll 8
      for (std::size_t index = 0; index < Count; ++index) {
        const Doubles values = read(index, at);
        squares[index] += values * values;
        peaks[index] = maximum(peaks[index], values * values);
      }
    }
    longest = maximum(longest, fold_each<Fold::sum, Count>(squares));
  }
  constexpr double kPeakFactor = (kRadius / kPeak) * (kRadius / kPeak);
  return maximum(longest, fold_each<Fold::most, Count>(peaks) * kPeakFactor);
}

[[gnu::always_inline]] inline double span_squared(const double* values, std::size_t stride) {
  return spans_squared<1>(
      stride, [&](std::size_t /*index*/, std::size_t at) { return load(values + at); })[0];
}

// Where float64 would underflow or overflow, everything rounds to zero, which decides nothing.
[[gnu::always_inline]] inline double stretch_for(double span_squared) {
  return kRadius / std::sqrt(maximum(span_squared, 0x1p-900));
}

// Stretches and rounds vectors that lie `stride` apart, and writes them `spacing` apart. Lane i of
// the result is the squared distance that rounding moved vector i.
template <std::size_t Count>
[[gnu::always_inline]] inline Doubles round_to(std::int16_t* rounded, std::size_t spacing,
                                               const double* vectors, std::size_t stride,
                                               const double (&stretches)[Count]) {
  // Adding this leaves the nearest integer in the low bits.
  const Doubles shift = broadcast(0x1.8p52);
  Doubles squares[Count] = {};
  for (std::size_t at = 0; at < stride; at += kDoubles) {
#pragma GCC unroll 8
    for (std::size_t index = 0; index < Count; ++index) {
      const Doubles values = load(vectors + index * stride + at);
      const Doubles shifted = add_product(shift, values, broadcast(stretches[index]));
      const Doubles error = add_product(shift - shifted, values, broadcast(stretches[index]));
      squares[index] = add_product(squares[index], error, error);
      store_low_bits(rounded + index * spacing + at, shifted);
    }
  }
  return fold_each<Fold::sum, Count>(squares);
}

[[gnu::always_inline]] inline double round_to(std::int16_t* rounded, const double* values,
                                              std::size_t stride, double stretch) {
  return round_to<1>(rounded, 0, values, stride, {stretch})[0];
}

BAGBLEND_SIMD_END
