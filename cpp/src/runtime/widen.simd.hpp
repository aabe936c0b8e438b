// Loads that convert narrow elements to a full vector of float or double.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

// GCC 12 splits a widening __builtin_convertvector into halves or scalars, hence the intrinsics.
template <std::size_t Lanes>
[[gnu::always_inline]] inline Vec<std::int32_t, Lanes> widen_bytes(const std::int8_t* source) {
#ifdef __x86_64__
  // Through a number of the right size: part-filling a vector in memory would stall its reload.
  std::conditional_t<Lanes <= 4, std::uint32_t, std::uint64_t> low = 0;
  std::memcpy(&low, source, Lanes < 8 ? Lanes : 8);
  __m128i bytes = _mm_cvtsi64_si128(static_cast<std::int64_t>(low));
  if constexpr (Lanes == 16) std::memcpy(&bytes, source, Lanes);
#if BAGBLEND_VECTOR_BYTES == 64
  if constexpr (Lanes == 16) {
    return reinterpret<Vec<std::int32_t, 16>>(_mm512_maskz_cvtepi8_epi32(0xFFFF, bytes));
  }
#endif
#if BAGBLEND_VECTOR_BYTES >= 32
  if constexpr (Lanes == 8) return reinterpret<Vec<std::int32_t, 8>>(_mm256_cvtepi8_epi32(bytes));
  if constexpr (Lanes == 4) return reinterpret<Vec<std::int32_t, 4>>(_mm_cvtepi8_epi32(bytes));
#else
  if constexpr (Lanes == 4) {
    const __m128i pairs = _mm_unpacklo_epi8(bytes, bytes);
    return reinterpret<Vec<std::int32_t, 4>>(_mm_unpacklo_epi16(pairs, pairs)) >> 24;
  }
#endif
#endif
  return __builtin_convertvector((load<std::int8_t, Lanes>(source)), Vec<std::int32_t, Lanes>);
}

template <class Real, class T>
[[gnu::always_inline]] inline Vec<Real> load_as(const T* source) {
  constexpr std::size_t kCount = kLanes<Real>;
  if constexpr (sizeof(T) == sizeof(Real)) {
    return __builtin_convertvector(load(source), Vec<Real>);
  } else if constexpr (sizeof(T) == 4) {
    return widen_to_double(load<T, kCount>(source));
  } else if constexpr (std::is_same_v<Real, float>) {
    return __builtin_convertvector(widen_bytes<kCount>(source), Vec<float>);
  } else {
    return widen_to_double(widen_bytes<kCount>(source));
  }
}

BAGBLEND_SIMD_END
