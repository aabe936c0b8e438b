// Combining the lanes of vectors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

template <std::size_t First, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline auto lanes_from(Vector vector, std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(vector, vector, (First + Lane)...);
}

enum class Fold : std::uint8_t { sum, least, most };

template <Fold Kind, class T>
[[gnu::always_inline]] inline T meet(T first, T second) {
  if constexpr (Kind == Fold::sum) return first + second;
  return Kind == Fold::least ? minimum(first, second) : maximum(first, second);
}

// Combines the lanes by halves: lane i meets lane i + n / 2, and so on, so the order depends on the
// width.
template <Fold Kind, class Vector>
[[gnu::always_inline]] inline auto fold(Vector vector) {
  constexpr std::size_t kHalf = sizeof vector / sizeof vector[0] / 2;
  if constexpr (kHalf == 1) {
    return meet<Kind>(vector[0], vector[1]);
  } else {
    const auto low = lanes_from<0>(vector, std::make_index_sequence<kHalf>{});
    const auto high = lanes_from<kHalf>(vector, std::make_index_sequence<kHalf>{});
    return fold<Kind>(meet<Kind>(low, high));
  }
}

template <std::size_t First, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector every_other(Vector low, Vector high,
                                                 std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(low, high, (First + 2 * Lane)...);
}

// Lane i of the result is the fold of vectors[i]. Count is 1 or the number of lanes.
template <Fold Kind, std::size_t Count, std::size_t Left = Count, class Vector>
[[gnu::always_inline]] inline Vector fold_each(const Vector* vectors) {
  if constexpr (Count == 1) {
    return broadcast(fold<Kind>(vectors[0]));
  } else if constexpr (Left == 1) {
    return vectors[0];
  } else {
    const Vector low = fold_each<Kind, Count, Left / 2>(vectors);
    const Vector high = fold_each<Kind, Count, Left / 2>(vectors + Left / 2);
    const Vector even = every_other<0>(low, high, std::make_index_sequence<Count>{});
    const Vector odd = every_other<1>(low, high, std::make_index_sequence<Count>{});
    return meet<Kind>(even, odd);
  }
}

BAGBLEND_SIMD_END
