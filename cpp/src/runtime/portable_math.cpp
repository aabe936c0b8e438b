#include "runtime/portable_math.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace bagblend::detail {
namespace {

// log 2 in two parts; the first has few enough bits that its product with any exponent is exact.
constexpr double kLog2High = 0x1.62e42feep-1;
constexpr double kLog2Low = 0x1.a39ef35793c76p-33;

template <std::size_t Terms>
double polynomial(const std::array<double, Terms>& coefficients, double x) {
  double sum = 0;
  for (std::size_t term = Terms; term-- > 0;) sum = sum * x + coefficients[term];
  return sum;
}

// 2/3, 2/5, ...: log((1 + s) / (1 - s)) = 2s + s³ × this series in s².
constexpr auto kLogSeries = [] {
  std::array<double, 10> series{};
  for (std::size_t term = 0; term < series.size(); ++term) {
    series[term] = 2.0 / static_cast<double>(2 * term + 3);
  }
  return series;
}();

constexpr auto kExpSeries = [] {
  std::array<double, 14> series{1.0};
  for (std::size_t term = 1; term < series.size(); ++term) {
    series[term] = series[term - 1] / static_cast<double>(term);
  }
  return series;
}();

}  // namespace

double portable_log(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  const double excess = mantissa - 1;
  const double s = excess / (2 + excess);
  // 2s = excess - s × excess, which keeps the exact `excess` as the leading term.
  const double small_terms = s * (s * s * polynomial(kLogSeries, s * s) - excess);
  return exponent * kLog2High + (excess + (small_terms + exponent * kLog2Low));
}

double portable_exp(double x) {
  if (!(x > -746)) return 0;
  const auto exponent = static_cast<int>(x * std::numbers::log2e - 0.5);
  const double rest = (x - exponent * kLog2High) - exponent * kLog2Low;
  return std::ldexp(polynomial(kExpSeries, rest), exponent);
}

}  // namespace bagblend::detail
