#include "learners/pocket/sample.hpp"

#include <algorithm>
#include <cmath>

#include "learners/pocket/rounding.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

template <class T>
double round_points_of(const Training& training, const Axes& axes, const MatrixView<T>& view,
                       std::span<const std::uint32_t> rows, std::size_t first, std::size_t count,
                       std::int16_t* points) {
  const Placer<T> placer(axes, view);
  const std::size_t stride = axes.stride();
  const std::size_t length = 2 * pairs_in(axes.width());
  Buffer<double> point(stride);
  // A point's padding runs into the next points, but never into another thread's block.
  Buffer<std::int16_t> rounded(count * length + stride);
  double worst = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const std::size_t row = rows.empty() ? first + index : rows[first + index];
    placer.place(row, point.data());
    const double sign = training.shape.classes == 2 ? 2 * training.labels[row] - 1 : 1;
    const double stretch = sign * stretch_for(point.data(), stride);
    worst = maximum(worst, round_to(&rounded[index * length], point.data(), stride, stretch));
  }
  std::copy_n(rounded.data(), count * length, points);
  return std::sqrt(worst);
}

}  // namespace

double round_points(const Training& training, const Axes& axes, std::span<const std::uint32_t> rows,
                    std::size_t first, std::size_t count, std::int16_t* points) {
  return training.features.visit([&](const auto& view) {
    return round_points_of(training, axes, view, rows, first, count, points);
  });
}

BAGBLEND_SIMD_END
