// Walks arrays a vector at a time. The last vector may be partial, and nothing beyond it is
// touched: that belongs to another node, or lies outside the array.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/fold.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

using Words = Vec<std::uint32_t>;
inline constexpr std::size_t kWordLanes = kLanes<std::uint32_t>;
using Reals = Vec<double>;
inline constexpr std::size_t kRealLanes = kLanes<double>;

// Calls visit(first, count) for each vector.
template <std::size_t Lanes, class Visit>
[[gnu::always_inline]] inline void for_each_vector(std::size_t size, const Visit& visit) {
  std::size_t first = 0;
  for (; first + Lanes <= size; first += Lanes) visit(first, Lanes);
  if (first < size) visit(first, size % Lanes);
}

// A comparison's result, true in the first `count` lanes.
template <class T, std::size_t Lanes = kLanes<T>>
[[gnu::always_inline]] inline auto first_lanes(std::size_t count) {
  Vec<T, Lanes> numbers{};
  for (std::size_t lane = 0; lane < Lanes; ++lane) numbers[lane] = static_cast<T>(lane);
  return numbers < static_cast<T>(static_cast<std::int32_t>(count));
}

// The lanes past `count` are zero.
template <class T>
[[gnu::always_inline]] inline Vec<T> load_partial(const T* source, std::size_t count) {
  if (count == kLanes<T>) return load(source);
  [[maybe_unused]] const std::size_t words = count * (sizeof(T) / 4);
#if BAGBLEND_VECTOR_BYTES == 64
  return reinterpret<Vec<T>>(_mm512_maskz_loadu_epi32((1U << words) - 1, source));
#elif BAGBLEND_VECTOR_BYTES == 32
  return reinterpret<Vec<T>>(_mm256_maskload_epi32(reinterpret_cast<const int*>(source),
                                                   reinterpret<__m256i>(first_lanes<int>(words))));
#else
  if constexpr (kLanes<T> == 2) {
    return Vec<T>{count > 0 ? source[0] : 0};
  } else {
    return Vec<T>{count > 0 ? source[0] : 0, count > 1 ? source[1] : 0, count > 2 ? source[2] : 0};
  }
#endif
}

template <class T>
[[gnu::always_inline]] inline void store_partial(T* target, Vec<T> values, std::size_t count) {
  if (count == kLanes<T>) return store(target, values);
  [[maybe_unused]] const std::size_t words = count * (sizeof(T) / 4);
#if BAGBLEND_VECTOR_BYTES == 64
  _mm512_mask_storeu_epi32(target, (1U << words) - 1, reinterpret<__m512i>(values));
#elif BAGBLEND_VECTOR_BYTES == 32
  _mm256_maskstore_epi32(reinterpret_cast<int*>(target),
                         reinterpret<__m256i>(first_lanes<int>(words)),
                         reinterpret<__m256i>(values));
#else
  for (std::size_t lane = 0; lane < kLanes<T>; ++lane) {
    if (lane < count) target[lane] = values[lane];
  }
#endif
}

// The lanes from First on, as many as a vector of doubles has.
template <std::size_t First, std::size_t... Lane>
[[gnu::always_inline]] inline Reals reals_from(Words words, std::index_sequence<Lane...> /*all*/) {
  return widen_to_double(__builtin_shufflevector(words, words, (First + Lane)...));
}
// Takes numbers below 2^31.
[[gnu::always_inline]] inline Reals low_reals(Words words) {
  return reals_from<0>(words, std::make_index_sequence<kRealLanes>());
}
[[gnu::always_inline]] inline Reals high_reals(Words words) {
  return reals_from<kRealLanes>(words, std::make_index_sequence<kRealLanes>());
}

BAGBLEND_SIMD_END
