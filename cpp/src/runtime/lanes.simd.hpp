// Moves between the lanes of a vector of 32- or 64-bit keys, for AVX2 and AVX-512.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/simd.hpp"

#if BAGBLEND_VECTOR_BYTES >= 32
namespace bagblend::detail {

// For each 8-bit mask, the positions of its set bits, a byte each.
inline constexpr auto kSetBitPositions = [] {
  std::array<std::uint64_t, 256> table{};
  for (std::size_t mask = 0; mask < table.size(); ++mask) {
    for (std::uint64_t bit = 8; bit-- > 0;) {
      if ((mask >> bit & 1U) != 0) table[mask] = table[mask] << 8U | bit;
    }
  }
  return table;
}();

}  // namespace bagblend::detail

BAGBLEND_SIMD_BEGIN

// Lanes First, First + 2, ... of two vectors laid end to end.
template <std::size_t First, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector alternate_lanes(Vector low, Vector high,
                                                     std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(low, high, (First + 2 * Lane)...);
}

// A choice of lanes.
template <class Key>
class Selection {
 public:
  // Lane i is chosen if bit i is set.
  [[gnu::always_inline]] explicit Selection(std::uint64_t bits) : bits_(bits) {}

  [[nodiscard, gnu::always_inline]] std::size_t size() const { return __builtin_popcountll(bits_); }

  // Writes the chosen lanes in order, and junk after them up to a whole vector.
  [[gnu::always_inline]] void pack(Key* target, Vec<Key> vector) const {
#if BAGBLEND_VECTOR_BYTES == 64
    const auto lanes = reinterpret<__m512i>(vector);
    store(target, sizeof(Key) == 4 ? _mm512_maskz_compress_epi32(bits_, lanes)
                                   : _mm512_maskz_compress_epi64(bits_, lanes));
#else
    const std::uint64_t halves = sizeof(Key) == 4 ? bits_ : kDoubledBits[bits_];
    const __m128i positions = _mm_cvtsi64_si128(static_cast<long long>(kSetBitPositions[halves]));
    store(target, _mm256_permutevar8x32_epi32(reinterpret<__m256i>(vector),
                                              _mm256_cvtepu8_epi32(positions)));
#endif
  }

  // source[indices] in the chosen lanes, and zero in the rest. Indices are below 2^31.
  [[nodiscard, gnu::always_inline]] Vec<Key> gather(const Key* source, Vec<Key> indices) const {
#if BAGBLEND_VECTOR_BYTES == 64
    const auto at = reinterpret<__m512i>(indices);
    return reinterpret<Vec<Key>>(
        sizeof(Key) == 4 ? _mm512_mask_i32gather_epi32(__m512i{}, bits_, at, source, 4)
                         : _mm512_mask_i64gather_epi64(__m512i{}, bits_, at, source, 8));
#else
    const auto at = reinterpret<__m256i>(indices);
    Vec<Key> lane_bits;
    for (std::size_t lane = 0; lane < kLanes<Key>; ++lane) lane_bits[lane] = Key{1} << lane;
    const auto mask = reinterpret<__m256i>((lane_bits & static_cast<Key>(bits_)) == lane_bits);
    return reinterpret<Vec<Key>>(
        sizeof(Key) == 4 ? _mm256_mask_i32gather_epi32(
                               __m256i{}, reinterpret_cast<const int*>(source), at, mask, 4)
                         : _mm256_mask_i64gather_epi64(
                               __m256i{}, reinterpret_cast<const long long*>(source), at, mask, 8));
#endif
  }

 private:
  static constexpr std::array<std::uint8_t, 16> kDoubledBits{0x00, 0x03, 0x0C, 0x0F, 0x30, 0x33,
                                                             0x3C, 0x3F, 0xC0, 0xC3, 0xCC, 0xCF,
                                                             0xF0, 0xF3, 0xFC, 0xFF};
  std::uint64_t bits_;
};

BAGBLEND_SIMD_END
#endif
