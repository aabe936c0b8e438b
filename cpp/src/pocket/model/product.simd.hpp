// Integer dot products of rounded vectors (see rounding.hpp).
//
// Coordinates are multiplied a *pair* at a time. A *line* is one rounded vector. A *panel* holds
// many side by side, one per lane, pair after pair.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pocket/model/rounding.hpp"
#include "runtime/fold.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

// A lane holds a pair of rounded coordinates, or a sum of their products.
using Ints = Vec<std::int32_t>;
inline constexpr std::size_t kInts = kLanes<std::int32_t>;

// The tile of multiply_tile() that fills the registers.
inline constexpr std::size_t kTileVectors = kVectorBytes == 64 ? 4 : 2;
inline constexpr std::size_t kTileHeight = kVectorBytes == 64 ? 4 : 5;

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
#if BAGBLEND_VECTOR_BYTES == 64 && !defined(__clang__)
  // With the intrinsic, GCC 12 copies the sums between registers until they spill.
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(first), "v"(second));
  return sums;
#elif BAGBLEND_VECTOR_BYTES == 64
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
  auto bits = _mm512_cmpgt_epi32_mask(reinterpret<__m512i>(first), reinterpret<__m512i>(second));
#ifndef __clang__
  // If GCC 12 merges the comparison with its widening, it may spill 16 bits and reload 64.
  asm("" : "+k"(bits));
#endif
  return bits;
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
[[gnu::always_inline]] inline void multiply_pairs(const std::int16_t* const* lines,
                                                  const std::int16_t* panel, std::size_t first,
                                                  std::size_t end, Ints (&sums)[Cells]) {
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = Ints{};
  for (std::size_t pair = first; pair < end; ++pair) {
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < Cells; ++cell) {
      sums[cell] =
          add_pair_products(sums[cell], broadcast_pair(lines[cell / Vectors] + 2 * pair),
                            load_pairs(panel + 2 * (pair * PanelLanes + cell % Vectors * kInts)));
    }
  }
}

// Inlined, this would compete with its caller for registers, and GCC would spill the sums.
template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::noinline]] void add_chunk(const std::int16_t* const* lines, const std::int16_t* panel,
                                 std::size_t first, std::size_t pairs, Ints (&totals)[Cells]) {
  Ints sums[Cells];
  multiply_pairs<PanelLanes, Vectors>(lines, panel, first, minimum(first + kChunkPairs, pairs),
                                      sums);
  const int shift = shift_for(pairs);
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) totals[cell] += sums[cell] >> shift;
}

// sums[i × Vectors + j] = lines[i] · each lane of the panel's vector j.
template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::always_inline]] inline void multiply_tile(const std::int16_t* const* lines,
                                                 const std::int16_t* panel, std::size_t pairs,
                                                 Ints (&sums)[Cells]) {
  if (pairs <= kChunkPairs) {
    multiply_pairs<PanelLanes, Vectors>(lines, panel, 0, pairs, sums);
    return;
  }
  Ints totals[Cells] = {};
  for (std::size_t first = 0; first < pairs; first += kChunkPairs) {
    add_chunk<PanelLanes, Vectors>(lines, panel, first, pairs, totals);
  }
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = totals[cell];
}

BAGBLEND_SIMD_END
