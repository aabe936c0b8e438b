// Integer dot products of lines and panels; product.hpp gives the terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "pocket/model/product.hpp"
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

[[gnu::always_inline]] inline Ints add_pairs(Ints first, Ints second) {
  using Shorts = Vec<std::int16_t>;
  return reinterpret<Ints>(reinterpret<Shorts>(first) + reinterpret<Shorts>(second));
}

// A product's start may wrap around, though its end is within 32 bits.
[[gnu::always_inline]] inline Ints add_wrapping(Ints first, Ints second) {
  using Words = Vec<std::uint32_t>;
  return reinterpret<Ints>(reinterpret<Words>(first) + reinterpret<Words>(second));
}

[[gnu::always_inline]] inline std::size_t chunk_end(const Layout& layout, std::size_t chunk) {
  return minimum((chunk + 1) * kChunkPairs, layout.pairs);
}

inline void write_line_offsets(const Layout& layout, std::int16_t* line) {
  if (!layout.crosses) return;
  // Lane i meets the pair after it if a triple starts there, and holds that triple's end.
  Ints ends{};
  for (std::size_t lane = 0; lane < kInts; ++lane) {
    ends[lane] = lane % 3 == 0 && lane + 3 <= kInts ? static_cast<int>(lane) + 3 : 1 << 30;
  }
  for (std::size_t chunk = 0; chunk < layout.chunks(); ++chunk) {
    const std::size_t end = chunk_end(layout, chunk);
    Ints sums{};
    for (std::size_t pair = chunk * kChunkPairs; pair + 3 <= end; pair += kInts / 3 * 3) {
      const Ints firsts = load_pairs(line + 2 * pair) & (ends <= static_cast<int>(end - pair));
      sums = add_pair_products(sums, firsts, load_pairs(line + 2 * pair + 2));
    }
    store(line + layout.offsets_start() + 2 * chunk, -fold<Fold::sum>(sums));
  }
}

template <std::size_t PanelLanes>
void write_panel_offsets(const Layout& layout, std::int16_t* panel) {
  if (!layout.crosses) return;
  for (std::size_t chunk = 0; chunk < layout.chunks(); ++chunk) {
    for (std::size_t lane = 0; lane < PanelLanes; lane += kInts) {
      const auto place = [&](std::size_t pair) { return panel + 2 * (pair * PanelLanes + lane); };
      Ints sums{};
      for (std::size_t pair = chunk * kChunkPairs; pair + 3 <= chunk_end(layout, chunk);
           pair += 3) {
        sums = add_pair_products(sums, load_pairs(place(pair)), load_pairs(place(pair + 1)));
      }
      store(place(layout.pairs + chunk), -sums);
    }
  }
}

// The lines, and the vectors of a panel, that a tile's cells multiply.
template <std::size_t PanelLanes, std::size_t Vectors>
struct Factors {
  [[nodiscard, gnu::always_inline]] Ints of_line(std::size_t cell, std::size_t pair) const {
    return broadcast_pair(lines[cell / Vectors] + 2 * pair);
  }
  [[nodiscard, gnu::always_inline]] Ints of_panel(std::size_t cell, std::size_t pair) const {
    return load_pairs(panel + 2 * (pair * PanelLanes + cell % Vectors * kInts));
  }

  [[nodiscard, gnu::always_inline]] Ints add_direct(Ints sums, std::size_t cell,
                                                    std::size_t pair) const {
    return add_pair_products(sums, of_line(cell, pair), of_panel(cell, pair));
  }
  [[nodiscard, gnu::always_inline]] Ints add_crossed(Ints sums, std::size_t cell,
                                                     std::size_t pair) const {
    return add_pair_products(sums, add_pairs(of_line(cell, pair), of_panel(cell, pair + 1)),
                             add_pairs(of_line(cell, pair + 1), of_panel(cell, pair)));
  }

  const std::int16_t* const* lines;
  const std::int16_t* panel;
};

template <class Tile, std::size_t Cells>
[[gnu::always_inline]] inline void multiply_chunk(Tile tile, Layout layout, std::size_t chunk,
                                                  Ints (&sums)[Cells]) {
  const std::size_t end = chunk_end(layout, chunk);
  std::size_t pair = chunk * kChunkPairs;
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = Ints{};
  if (kVectorBytes == 64 && layout.crosses) {
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < Cells; ++cell) {
      sums[cell] = add_wrapping(tile.of_line(cell, layout.offsets_start() / 2 + chunk),
                                tile.of_panel(cell, layout.pairs + chunk));
    }
    for (; pair + 3 <= end; pair += 3) {
#pragma GCC unroll 32
      for (std::size_t cell = 0; cell < Cells; ++cell) {
        sums[cell] = tile.add_crossed(tile.add_direct(sums[cell], cell, pair + 2), cell, pair);
      }
    }
  }
  for (; pair < end; ++pair) {
#pragma GCC unroll 32
    for (std::size_t cell = 0; cell < Cells; ++cell)
      sums[cell] = tile.add_direct(sums[cell], cell, pair);
  }
}

// Inlined, this would compete with its caller for registers, and GCC would spill the sums.
template <class Tile, std::size_t Cells>
[[gnu::noinline]] void add_chunk(Tile tile, Layout layout, std::size_t chunk,
                                 Ints (&totals)[Cells]) {
  Ints sums[Cells];
  multiply_chunk(tile, layout, chunk, sums);
  const int shift = shift_for(layout.pairs);
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) totals[cell] += sums[cell] >> shift;
}

// sums[i × Vectors + j] = lines[i] · each lane of the panel's vector j.
template <std::size_t PanelLanes, std::size_t Vectors, std::size_t Cells>
[[gnu::always_inline]] inline void multiply_tile(const std::int16_t* const* lines,
                                                 const std::int16_t* panel, Layout layout,
                                                 Ints (&sums)[Cells]) {
  const Factors<PanelLanes, Vectors> tile{lines, panel};
  if (layout.pairs <= kChunkPairs) {
    multiply_chunk(tile, layout, 0, sums);
    return;
  }
  Ints totals[Cells] = {};
  for (std::size_t chunk = 0; chunk < layout.chunks(); ++chunk) {
    add_chunk(tile, layout, chunk, totals);
  }
#pragma GCC unroll 32
  for (std::size_t cell = 0; cell < Cells; ++cell) sums[cell] = totals[cell];
}

BAGBLEND_SIMD_END
