#include "tree/explain/quadrature.hpp"

#include <numbers>
#include <utility>

namespace bagblend::detail {
namespace {

// For angles up to π. The standard library's last bit differs between platforms.
double cosine(double angle) {
  double sum = 1;
  for (int power = 30; power > 0; power -= 2) sum = 1 - sum * angle * angle / (power * (power - 1));
  return sum;
}

struct Legendre {
  double value;
  double slope;
};

Legendre legendre(std::size_t degree, double x) {
  double previous = 1;
  double value = x;
  for (std::size_t step = 2; step <= degree; ++step) {
    const auto order = static_cast<double>(step);
    previous = std::exchange(value, ((2 * order - 1) * x * value - (order - 1) * previous) / order);
  }
  return {value, static_cast<double>(degree) * (x * value - previous) / ((x - 1) * (x + 1))};
}

}  // namespace

Quadrature gauss_legendre(std::size_t points) {
  // The first guess is good to two digits of the gap between roots, and each step doubles that.
  constexpr int kNewtonSteps = 5;
  Quadrature rule;
  for (std::size_t index = 0; index < points; ++index) {
    double root = cosine(std::numbers::pi * (static_cast<double>(index) + 0.75) /
                         (static_cast<double>(points) + 0.5));
    for (int step = 0; step < kNewtonSteps; ++step) {
      const Legendre at = legendre(points, root);
      root -= at.value / at.slope;
    }
    const double slope = legendre(points, root).slope;
    rule.points.push_back((1 + root) / 2);
    rule.weights.push_back(1 / ((1 - root) * (1 + root) * slope * slope));
  }
  return rule;
}

}  // namespace bagblend::detail
