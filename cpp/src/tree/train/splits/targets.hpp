// Regression targets in fixed point, so that their sums are exact, and the estimate of a leaf.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

namespace bagblend::detail {

// Exact sums stay within 2^kSumBits, plus rounding.
inline constexpr int kSumBits = 52;

inline constexpr int kExponentBias = 1023;

// The functions that work in place also take vectors, which must not cross to them by value.

// Multiplies by 2^exponent, which may itself be outside the range of a double, up to its square.
class PowerOfTwo {
 public:
  explicit PowerOfTwo(int exponent = 0)
      : first_(power(exponent / 2)), second_(power(exponent - exponent / 2)) {}

  template <class Real>
  [[gnu::always_inline]] void apply(Real& value) const {
    value = value * first_ * second_;
  }
  double operator()(double value) const {
    apply(value);
    return value;
  }

 private:
  static double power(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + kExponentBias) << 52U);
  }

  double first_;
  double second_;
};

// To the nearest whole number, for magnitudes up to 2^51.
template <class Real>
[[gnu::always_inline]] inline void make_whole(Real& value) {
  value = (value + 0x1.8p52) - 0x1.8p52;
}
inline double nearest_whole(double value) {
  make_whole(value);
  return value;
}

struct TargetRange {
  double low;
  double high;
};

// The least e with high - low < 2^e.
inline int range_exponent(double low, double high) {
  if (std::isnormal(high - low)) {
    return static_cast<int>(std::bit_cast<std::uint64_t>(high - low) >> 52U) - kExponentBias + 1;
  }
  int exponent = 0;
  const bool overflows = std::isinf(high - low);
  std::frexp(overflows ? high / 2 - low / 2 : high - low, &exponent);
  return exponent + (overflows ? 1 : 0);
}

// Maps targets to whole numbers around zero. A root starts from the scale of all the training
// targets and the largest sample, which all members share; a child starts from its parent's. Either
// takes a scale of its own only if that is much finer.
class TargetScale {
 public:
  TargetScale() = default;
  // For sums of up to `count` targets in [low, high].
  TargetScale(double low, double high, double count) {
    exponent_ = low == high ? 0 : kSumBits - range_exponent(0, count) - range_exponent(low, high);
    scale_ = PowerOfTwo(exponent_);
    centre_ = scale_(low) + nearest_whole((scale_(high) - scale_(low)) / 2);
  }
  static TargetScale shared(std::span<const double> targets, std::size_t largest_sample) {
    const auto [low, high] = std::minmax_element(targets.begin(), targets.end());
    return {*low, *high, static_cast<double>(largest_sample)};
  }

  // A row adds its count times this to a sum.
  double operator()(double target) const {
    apply(target);
    return target;
  }
  template <class Real>
  [[gnu::always_inline]] void apply(Real& target) const {
    scale_.apply(target);
    target -= centre_;
    make_whole(target);
  }
  // One unit is 2^-exponent.
  [[nodiscard]] int exponent() const { return exponent_; }
  // The target that becomes 0.
  [[nodiscard]] double centre() const { return PowerOfTwo(-exponent_)(centre_); }
  // Whether a node whose own scale would be `own` takes it in place of this one.
  [[nodiscard]] bool yields_to(const TargetScale& own) const {
    return own.exponent_ >= exponent_ + kSlackBits;
  }

 private:
  static constexpr int kSlackBits = 8;

  int exponent_ = 0;
  PowerOfTwo scale_;
  double centre_ = 0;
};

struct TargetMoments {
  double weight;
  double mean;
  // Infinite if it overflows.
  double variance;
};

// Takes the targets in ascending order of row. It sums differences from the first target, so
// offsets cost no precision and the mean of equal targets is exactly that target.
template <class TargetOf, class WeightOf>
TargetMoments target_moments(std::size_t rows, const TargetOf& target_of,
                             const WeightOf& weight_of) {
  const auto moments_in = [&](double unit) {
    const double anchor = target_of(0) * unit;
    double sum = 0;
    double squares = 0;
    double weight = 0;
    for (std::size_t index = 0; index < rows; ++index) {
      const double difference = target_of(index) * unit - anchor;
      const double weighted = weight_of(index) * difference;
      sum += weighted;
      squares += weighted * difference;
      weight += weight_of(index);
    }
    const double shift = sum / weight;
    const double variance =
        std::isfinite(squares) ? std::max(0.0, squares / weight - shift * shift) : HUGE_VAL;
    return TargetMoments{weight, (anchor + shift) / unit, variance / unit / unit};
  };
  const TargetMoments moments = moments_in(1.0);
  return std::isfinite(moments.mean) ? moments : moments_in(0x1p-64);
}

}  // namespace bagblend::detail
