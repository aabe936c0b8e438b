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

// What limits a vector's stretch, before its lanes are folded.
struct Extent {
  // Their sum is the squared length of the longest chunk.
  Doubles squares;
  // Their largest is the squared length that keeps every value within 16 bits.
  Doubles peaks;

  [[nodiscard, gnu::always_inline]] double span_squared() const {
    return maximum(fold<Fold::sum>(squares), fold<Fold::largest>(peaks));
  }
};

[[gnu::always_inline]] inline Extent extent_of(const double* values, std::size_t stride) {
  constexpr double kPeakFactor = (kRadius / 32767) * (kRadius / 32767);
  Doubles longest{};
  Doubles largest{};
  for (std::size_t first = 0; first < stride; first += kChunk) {
    Doubles squares{};
    for (std::size_t at = first, end = minimum(first + kChunk, stride); at < end; at += kDoubles) {
      const Doubles square = load(values + at) * load(values + at);
      squares += square;
      largest = maximum(largest, square);
    }
    if (first == 0 || fold<Fold::sum>(squares) > fold<Fold::sum>(longest)) longest = squares;
  }
  return {longest, largest * kPeakFactor};
}

// Where float64 would underflow or overflow, everything rounds to zero, which decides nothing.
[[gnu::always_inline]] inline double stretch_for(double span_squared) {
  return kRadius / std::sqrt(maximum(span_squared, 0x1p-900));
}

// Writes values × stretch, rounded, and returns the squared distance that rounding moved, unfolded.
[[gnu::always_inline]] inline Doubles round_to(std::int16_t* rounded, const double* values,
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
#elif BAGBLEND_VECTOR_BYTES == 32
    const auto parts = reinterpret<Vec<std::int32_t>>(shifted);
    const auto whole = reinterpret<__m128i>(__builtin_shufflevector(parts, parts, 0, 2, 4, 6));
    _mm_storeu_si64(rounded + at, _mm_packs_epi32(whole, whole));
#else
    const auto parts = reinterpret<Vec<std::int16_t>>(shifted);
    for (std::size_t lane = 0; lane < kDoubles; ++lane) rounded[at + lane] = parts[4 * lane];
#endif
  }
  return squares;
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

// One rounded plane, padded with zeros to whole vectors, against one rounded point.
[[gnu::always_inline]] inline std::int32_t multiply_lines(const std::int16_t* plane,
                                                          const std::int16_t* point,
                                                          std::size_t pairs, int shift) {
  Ints total{};
  for (std::size_t first = 0; first < 2 * pairs; first += kChunk) {
    Ints sums{};
    for (std::size_t at = first; at < minimum(first + kChunk, 2 * pairs); at += 2 * kInts) {
      sums = add_pair_products(sums, load_pairs(plane + at), load_pairs(point + at));
    }
    total += sums >> shift;
  }
  return fold<Fold::sum>(total);
}

template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::always_inline]] inline void multiply_chunk(const std::int16_t* const* lines,
                                                  const std::int16_t* panel, std::size_t pair,
                                                  std::size_t end, Ints (&sums)[Cells]) {
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = Ints{};
  do {
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < Cells; ++cell) {
      sums[cell] =
          add_pair_products(sums[cell], broadcast_pair(lines[cell / Vectors] + 2 * pair),
                            load_pairs(panel + 2 * (pair * PanelLanes + cell % Vectors * kInts)));
    }
  } while (++pair < end);
}

// Inlined, this would compete with its caller for registers, and GCC would spill the sums.
template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::noinline]] void add_chunk(const std::int16_t* const* lines, const std::int16_t* panel,
                                 std::size_t pair, std::size_t pairs, Ints (&totals)[Cells]) {
  Ints sums[Cells];
  multiply_chunk<PanelLanes, Vectors>(lines, panel, pair, minimum(pair + kChunk / 2, pairs), sums);
  const int shift = shift_for(pairs);
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) totals[cell] += sums[cell] >> shift;
}

// sums[i × Vectors + j] = lines[i] · each lane of the panel's vector j. A *panel* holds many
// rounded vectors side by side, one a lane: pair p of them all starts at panel + p × 2 ×
// PanelLanes.
template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::always_inline]] inline void multiply_tile(const std::int16_t* const* lines,
                                                 const std::int16_t* panel, std::size_t pairs,
                                                 Ints (&sums)[Cells]) {
  if (2 * pairs <= kChunk) {
    multiply_chunk<PanelLanes, Vectors>(lines, panel, 0, pairs, sums);
    return;
  }
  Ints totals[Cells] = {};
  for (std::size_t pair = 0; pair < pairs; pair += kChunk / 2) {
    add_chunk<PanelLanes, Vectors>(lines, panel, pair, pairs, totals);
  }
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = totals[cell];
}

BAGBLEND_SIMD_END
