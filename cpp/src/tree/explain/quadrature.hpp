// Gauss-Legendre quadrature on [0, 1].
#pragma once

#include <cstddef>
#include <vector>

namespace bagblend::detail {

// With n points, Σ weight × p(point) is the integral of any polynomial p of degree below 2n.
struct Quadrature {
  std::vector<double> points;
  std::vector<double> weights;
};

// The same bits on every platform.
Quadrature gauss_legendre(std::size_t points);

}  // namespace bagblend::detail
