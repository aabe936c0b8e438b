// Transposing a square of vectors in registers.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

template <std::size_t First, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector interleave(Vector even, Vector odd,
                                                std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(even, odd, (First + Lane / 2 + Lane % 2 * sizeof...(Lane))...);
}

// Each round rotates the bits of (vector, lane) by one place.
template <class Vector, std::size_t Size, std::size_t Rounds = std::bit_width(Size) - 1>
[[gnu::always_inline]] inline void transpose(Vector (&square)[Size]) {
  constexpr std::make_index_sequence<Size> kAll;
  Vector next[Size];
#pragma GCC unroll 16
  for (std::size_t index = 0; index < Size / 2; ++index) {
    next[2 * index] = interleave<0>(square[index], square[index + Size / 2], kAll);
    next[2 * index + 1] = interleave<Size / 2>(square[index], square[index + Size / 2], kAll);
  }
#pragma GCC unroll 16
  for (std::size_t index = 0; index < Size; ++index) square[index] = next[index];
  if constexpr (Rounds > 1) transpose<Vector, Size, Rounds - 1>(square);
}

BAGBLEND_SIMD_END
