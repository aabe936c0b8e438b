// Sorts an array of vectors lane by lane, with no branch on the data and no shuffle.
//
// It is a bitonic network. Each pass holds up to eight vectors in registers and takes them through
// three levels.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

inline constexpr std::size_t kSortBlock = 8;

template <class Keys>
[[gnu::always_inline]] inline void order(Keys& low, Keys& high) {
  const Keys least = minimum(low, high);
  high = maximum(low, high);
  low = least;
}

template <class Keys>
[[gnu::always_inline]] inline void sort_block(Keys* keys) {
  constexpr unsigned char kPairs[][2] = {{0, 2}, {1, 3}, {4, 6}, {5, 7}, {0, 4}, {1, 5}, {2, 6},
                                         {3, 7}, {0, 1}, {2, 3}, {4, 5}, {6, 7}, {2, 4}, {3, 5},
                                         {1, 4}, {3, 6}, {1, 2}, {3, 4}, {5, 6}};
#pragma GCC unroll 19
  for (const auto& pair : kPairs) order(keys[pair[0]], keys[pair[1]]);
}

// The first log2(Held) levels of merging `size` keys. Mirrored, it starts from two sorted halves;
// otherwise it continues from a bitonic sequence.
template <std::size_t Held, bool Mirrored, class Keys>
[[gnu::always_inline]] inline void merge_levels(Keys* keys, std::size_t size) {
  constexpr std::size_t kHalf = Held / 2;
  constexpr std::size_t kLevels = std::countr_zero(Held);
  const std::size_t stride = size / Held;
  for (std::size_t offset = 0; offset < stride; ++offset) {
    Keys* lower = keys + offset;
    Keys* upper = keys + size / 2 + (Mirrored ? stride - 1 - offset : offset);
    Keys held[Held];
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kHalf; ++at) {
      held[at] = lower[at * stride];
      held[kHalf + at] = upper[at * stride];
    }
#pragma GCC unroll 4
    for (std::size_t level = 1; level <= kLevels; ++level) {
      const std::size_t partner = Mirrored && level == 1 ? Held - 1 : Held >> level;
#pragma GCC unroll 16
      for (std::size_t at = 0; at < Held; ++at) {
        if (at < (at ^ partner)) order(held[at], held[at ^ partner]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t at = 0; at < kHalf; ++at) {
      lower[at * stride] = held[at];
      upper[at * stride] = held[kHalf + at];
    }
  }
}

// Merges two sorted halves, of which only the first `count` keys are not padding.
template <class Keys>
void merge_halves(Keys* keys, std::size_t size, std::size_t count) {
  // The first pass takes the odd levels, so that the rest take three each.
  const int odd_levels = std::countr_zero(size) % 3;
  if (odd_levels == 1) merge_levels<2, true>(keys, size);
  if (odd_levels == 2) merge_levels<4, true>(keys, size);
  if (odd_levels == 0) merge_levels<8, true>(keys, size);
  for (size >>= odd_levels == 0 ? 3 : odd_levels; size > kSortBlock; size /= 8) {
    for (std::size_t first = 0; first < count; first += size) {
      merge_levels<8, false>(keys + first, size);
    }
  }
  for (std::size_t first = 0; first < count; first += kSortBlock) {
    merge_levels<8, false>(keys + first, kSortBlock);
  }
}

// `keys` has room for `count` rounded up to a power of two and to kSortBlock. Lanes are unsigned.
template <class Keys>
void sort_lanes(Keys* keys, std::size_t count) {
  const std::size_t padded = std::bit_ceil(std::max(count, kSortBlock));
  for (std::size_t at = count; at < padded; ++at) keys[at] = ~Keys{};
  for (std::size_t first = 0; first < count; first += kSortBlock) sort_block(keys + first);
  for (std::size_t size = 2 * kSortBlock; size <= padded; size *= 2) {
    for (std::size_t first = 0; first + size / 2 < count; first += size) {
      merge_halves(keys + first, size, std::min(size, count - first));
    }
  }
}

BAGBLEND_SIMD_END
