// The members' standard deviation from a second sum, so that it costs no more than their mean.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tree/model/signal.hpp"

namespace bagblend::detail {

// Squares of distances from the median of some typical estimates, in a unit near the largest. So
// a common offset costs no digits, and no square overflows.
inline Signal square_signal(std::vector<double> estimates) {
  Signal signal = Signal::square;
  const auto middle = estimates.begin() + std::ssize(estimates) / 2;
  std::ranges::nth_element(estimates, middle);
  signal.centre = *middle;
  const auto [least, most] = std::ranges::minmax(estimates);
  const double largest = std::max(-least, most);
  if (std::isnormal(largest)) signal.per_unit = std::ldexp(1.0, -std::ilogb(largest));
  return signal;
}

inline double sample_deviation(const Signal& square, double mean, double mean_square,
                               double count) {
  if (count < 2) return std::numeric_limits<double>::quiet_NaN();
  const double variance = std::max(mean_square - square.amount(mean), 0.0);
  return std::sqrt(variance * (count / (count - 1))) * (1 / square.per_unit);
}

}  // namespace bagblend::detail
