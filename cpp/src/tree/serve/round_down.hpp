#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

namespace bagblend::detail {

// The highest Real that is at most the threshold, which sends every Real the same way as it does.
template <class Real>
Real round_down(double threshold) {
  const auto nearest = static_cast<Real>(threshold);
  // The next number down has the next lower bits, or the next higher if it is negative. Whether it
  // is needed is a coin toss, so there is no branch.
  using Bits = std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t>;
  const auto bits = std::bit_cast<Bits>(nearest);
  return std::bit_cast<Real>(bits - (bits < 0 ? -1 : 1) * Bits{nearest > threshold});
}

}  // namespace bagblend::detail
