// A quick stand-in for entropy_term, for screening only.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"

BAGBLEND_SIMD_BEGIN

// Where a series may stop: its error is then within 1e-12, or 1.3e-6.
inline constexpr int kFinePower = 13;
inline constexpr int kCoarsePower = 5;

// The logarithms of weights of at least 1, and 0 for less.
template <int LastPower = kFinePower>
[[gnu::always_inline]] inline Reals rough_logs(Reals weights) {
  using Bits = Vec<std::uint64_t>;
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = reinterpret<Bits>(maximum(weights, broadcast(1.0)));
  const Bits exponent = (bits - kRootHalf) >> 52U;
  const auto mantissa = reinterpret<Reals>(bits - (exponent << 52U));
  const Reals ratio = (mantissa - 1) / (mantissa + 1);
  Reals series = broadcast(2.0 / LastPower);
#pragma GCC unroll 8
  for (int power = LastPower - 2; power > 0; power -= 2)
    series = series * (ratio * ratio) + 2.0 / power;
  const Reals doublings =
      reinterpret<Reals>(exponent | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
  return doublings * std::numbers::ln2 + series * ratio;
}

template <int LastPower = kFinePower>
[[gnu::always_inline]] inline Reals entropy_terms(Reals weights) {
  return weights * rough_logs<LastPower>(weights);
}

BAGBLEND_SIMD_END
