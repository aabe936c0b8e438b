// Vectors of the native width, for files named *.simd.cpp and the headers named *.simd.hpp that
// only they include.
//
// Such a file is compiled once for each instruction set, with BAGBLEND_VECTOR_BYTES set to 16, 32
// or 64 and no -m flag. Only code between BAGBLEND_SIMD_BEGIN and BAGBLEND_SIMD_END may use the
// wide instructions, and it sits in a namespace of that set's own. So whichever copy of a shared
// inline function the linker keeps, it runs on every CPU. Two rules follow: put every #include
// above the region, and never pass a vector by value to a function defined outside it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "runtime/dispatch.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define BAGBLEND_PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef __clang__
#define BAGBLEND_PUSH_TARGET(features) \
  BAGBLEND_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define BAGBLEND_POP_TARGET BAGBLEND_PRAGMA(clang attribute pop)
#else
#define BAGBLEND_PUSH_TARGET(features) \
  BAGBLEND_PRAGMA(GCC push_options) BAGBLEND_PRAGMA(GCC target(features))
#define BAGBLEND_POP_TARGET BAGBLEND_PRAGMA(GCC pop_options)
#endif

// clang-format off
#if BAGBLEND_VECTOR_BYTES == 64
#define BAGBLEND_SIMD_BEGIN \
  BAGBLEND_PUSH_TARGET("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512bw,avx512dq,avx512vl,avx512cd,avx512vnni,avx512vbmi,avx512vbmi2,avx512vpopcntdq") \
  namespace bagblend::detail::avx512 {
#define BAGBLEND_SIMD_END } BAGBLEND_POP_TARGET
#elif BAGBLEND_VECTOR_BYTES == 32
#define BAGBLEND_SIMD_BEGIN \
  BAGBLEND_PUSH_TARGET("avx2,fma,bmi,bmi2,popcnt") namespace bagblend::detail::avx2 {
#define BAGBLEND_SIMD_END } BAGBLEND_POP_TARGET
#else
#define BAGBLEND_SIMD_BEGIN namespace bagblend::detail::baseline {
#define BAGBLEND_SIMD_END }
#endif
// clang-format on

BAGBLEND_SIMD_BEGIN

inline constexpr std::size_t kVectorBytes = BAGBLEND_VECTOR_BYTES;

template <class T>
inline constexpr std::size_t kLanes = kVectorBytes / sizeof(T);

template <class T, std::size_t Lanes>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias.
  typedef T type __attribute__((vector_size(Lanes * sizeof(T))));
};

// Never ask for more than kVectorBytes: compilers split wider vectors badly.
template <class T, std::size_t Lanes = kLanes<T>>
using Vec = typename VectorOf<T, Lanes>::type;

template <class T, std::size_t Lanes = kLanes<T>>
[[gnu::always_inline]] inline Vec<T, Lanes> load(const T* source) {
  Vec<T, Lanes> vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
[[gnu::always_inline]] inline void store(void* target, Vector vector) {
  std::memcpy(target, &vector, sizeof vector);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> broadcast(T value) {
  // Subtracting zero keeps the sign of -0.0, so compilers drop it.
  return value - Vec<T>{};
}

template <class To, class From>
[[gnu::always_inline]] inline To reinterpret(From vector) {
  return __builtin_bit_cast(To, vector);
}

template <class Vector>
[[gnu::always_inline]] inline Vector minimum(Vector first, Vector second) {
  return first < second ? first : second;
}

template <class Vector>
[[gnu::always_inline]] inline Vector maximum(Vector first, Vector second) {
  return first > second ? first : second;
}

// Takes floats or 32-bit signed integers. GCC 12 would split the generic conversion into halves.
template <class Narrow>
[[gnu::always_inline]] inline Vec<double> widen_to_double(Narrow narrow) {
  [[maybe_unused]] constexpr bool kIsFloat = std::is_same_v<Narrow, Vec<float, kLanes<double>>>;
#if BAGBLEND_VECTOR_BYTES == 64
  if constexpr (kIsFloat) return _mm512_maskz_cvtps_pd(0xFF, reinterpret<__m256>(narrow));
  return _mm512_maskz_cvtepi32_pd(0xFF, reinterpret<__m256i>(narrow));
#elif BAGBLEND_VECTOR_BYTES == 32
  if constexpr (kIsFloat) return _mm256_cvtps_pd(reinterpret<__m128>(narrow));
  return _mm256_cvtepi32_pd(reinterpret<__m128i>(narrow));
#elif defined(__x86_64__)
  const __m128i low = _mm_cvtsi64_si128(reinterpret<std::int64_t>(narrow));
  if constexpr (kIsFloat) return _mm_cvtps_pd(reinterpret<__m128>(low));
  return _mm_cvtepi32_pd(low);
#else
  return __builtin_convertvector(narrow, Vec<double>);
#endif
}

// Bit i is set if lane i of a comparison's result is true.
template <class Mask>
[[gnu::always_inline]] inline std::uint64_t mask_bits(Mask mask) {
  static_assert(sizeof mask == kVectorBytes);
  [[maybe_unused]] constexpr std::size_t kLaneBytes = sizeof mask[0];
#if BAGBLEND_VECTOR_BYTES == 64
  const auto bits = reinterpret<__m512i>(mask);
  if constexpr (kLaneBytes == 1) return _mm512_movepi8_mask(bits);
  if constexpr (kLaneBytes == 2) return _mm512_movepi16_mask(bits);
  if constexpr (kLaneBytes == 4) return _mm512_movepi32_mask(bits);
  return _mm512_movepi64_mask(bits);
#elif BAGBLEND_VECTOR_BYTES == 32
  const auto bytes = static_cast<std::uint32_t>(_mm256_movemask_epi8(reinterpret<__m256i>(mask)));
  if constexpr (kLaneBytes == 1) return bytes;
  if constexpr (kLaneBytes == 2) return _pext_u32(bytes, 0x55555555U);
  if constexpr (kLaneBytes == 4) return _mm256_movemask_ps(reinterpret<__m256>(mask));
  return _mm256_movemask_pd(reinterpret<__m256d>(mask));
#elif defined(__x86_64__)
  const auto bits = reinterpret<__m128i>(mask);
  if constexpr (kLaneBytes == 1) return _mm_movemask_epi8(bits);
  if constexpr (kLaneBytes == 2) return _mm_movemask_epi8(_mm_packs_epi16(bits, __m128i{}));
  if constexpr (kLaneBytes == 4) return _mm_movemask_ps(reinterpret<__m128>(mask));
  return _mm_movemask_pd(reinterpret<__m128d>(mask));
#else
  std::uint64_t bits = 0;
  for (std::size_t lane = 0; lane < kVectorBytes / kLaneBytes; ++lane) {
    bits |= static_cast<std::uint64_t>(mask[lane] != 0) << lane;
  }
  return bits;
#endif
}

// first × second + addend, fused where the set can. Its rounding differs between sets, so it is
// for screening only.
[[gnu::always_inline]] inline Vec<float> multiply_add(Vec<float> first, Vec<float> second,
                                                      Vec<float> addend) {
#if BAGBLEND_VECTOR_BYTES == 64
  return _mm512_fmadd_ps(first, second, addend);
#elif BAGBLEND_VECTOR_BYTES == 32
  return _mm256_fmadd_ps(first, second, addend);
#else
  return first * second + addend;
#endif
}

// Fused where the set can, so only for screening, or for whole numbers, where nothing rounds.
[[gnu::always_inline]] inline Vec<double> add_product(Vec<double> addend, Vec<double> first,
                                                      Vec<double> second) {
#if BAGBLEND_VECTOR_BYTES == 64
  return _mm512_fmadd_pd(first, second, addend);
#elif BAGBLEND_VECTOR_BYTES == 32
  return _mm256_fmadd_pd(first, second, addend);
#else
  return first * second + addend;
#endif
}

// The full product of the low 32 bits of each lane.
[[gnu::always_inline]] inline Vec<std::uint64_t> multiply_low_halves(Vec<std::uint64_t> first,
                                                                     Vec<std::uint64_t> second) {
  using Words = Vec<std::uint64_t>;
#if BAGBLEND_VECTOR_BYTES == 64
  return reinterpret<Words>(
      _mm512_maskz_mul_epu32(0xFF, reinterpret<__m512i>(first), reinterpret<__m512i>(second)));
#elif BAGBLEND_VECTOR_BYTES == 32
  return reinterpret<Words>(
      _mm256_mul_epu32(reinterpret<__m256i>(first), reinterpret<__m256i>(second)));
#elif defined(__x86_64__)
  return reinterpret<Words>(
      _mm_mul_epu32(reinterpret<__m128i>(first), reinterpret<__m128i>(second)));
#else
  const Words low = broadcast<std::uint64_t>(0xFFFFFFFFU);
  return (first & low) * (second & low);
#endif
}

BAGBLEND_SIMD_END
