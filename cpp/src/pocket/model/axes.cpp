#include "pocket/model/axes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bagblend::detail {

// Out of the kernels' sight: GCC clamps to a known constant with twice the instructions.
const double kLargestCoordinate = 0x1p560;

Axes::Axes(std::span<const Axis> axes, double constant)
    : columns(round_up(axes.size() + 1, kPartialSums),
              static_cast<std::uint32_t>(axes.back().column)),
      units(columns.size(), 0),
      centers(columns.size(), 0),
      scales(columns.size(), 1),
      size_(axes.size()) {
  for (std::size_t index = 0; index < size_; ++index) {
    columns[index] = static_cast<std::uint32_t>(axes[index].column);
    units[index] = axes[index].unit;
    centers[index] = axes[index].center;
    scales[index] = axes[index].scale;
    is_in_order_ = is_in_order_ && axes[index].column == index;
  }
  centers[size_] = -constant;
}

std::vector<Axis> Axes::list() const {
  std::vector<Axis> axes(size_);
  for (std::size_t index = 0; index < size_; ++index) axes[index] = (*this)[index];
  return axes;
}

Axes Axes::select(std::span<const std::uint32_t> indices) const {
  std::vector<Axis> axes;
  axes.reserve(indices.size());
  for (const std::uint32_t index : indices) axes.push_back((*this)[index]);
  return {axes, constant()};
}

namespace {

// The blocks depend on the number of rows alone, so that the sums ignore the thread count.
Moments measure(const Training& training, std::span<const Axis> list,
                std::span<const double> weights) {
  const Axes axes(list, 0);
  const std::size_t rows = training.features.rows();
  const std::size_t block = std::max<std::size_t>(1024, divide_up(rows, 1024));
  std::vector<Moments> parts(divide_up(rows, block), Moments(axes.stride()));
  training.job.for_each_block(rows, block, 0.2 * static_cast<double>(rows * axes.stride()),
                              [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                                BAGBLEND_KERNEL(add_moments)(
                                    axes, training.features.slice(first, count),
                                    weights.empty() ? weights : weights.subspan(first, count),
                                    parts[first / block]);
                              });
  Moments total(axes.stride());
  for (const Moments& part : parts) {
    for (std::size_t index = 0; index < axes.size(); ++index) {
      total.largest[index] = std::max(total.largest[index], part.largest[index]);
      total.sums[index] += part.sums[index];
      total.squares[index] += part.squares[index];
    }
  }
  return total;
}

// The power of two, at most 2^limit, that brings `value` to between 2^exponent and twice that.
double unit_for(double value, int exponent, int limit) {
  return value == 0 ? 1 : std::ldexp(1.0, std::min(exponent - std::ilogb(value), limit));
}

// One power of two for every coordinate changes no decision, and keeps scores in range.
Axes raw_axes(std::vector<Axis> axes, std::span<const double> largest, bool fit_intercept) {
  const double top = std::max(std::ranges::max(largest), fit_intercept ? 1.0 : 0.0);
  const bool is_extreme = std::ranges::any_of(
      largest, [](double value) { return value > 0x1p400 || (value > 0 && value < 0x1p-400); });
  const double unit = is_extreme ? unit_for(top, 400, 560) : 1;
  for (Axis& axis : axes) axis.unit = unit;
  // Beside huge columns the intercept only breaks ties, but its square must not vanish.
  return {axes, fit_intercept ? std::max(unit, 0x1p-500) : 0};
}

Axes standard_axes(const Training& training, std::vector<Axis> axes,
                   std::span<const double> largest, bool fit_intercept) {
  std::vector<double> weights(training.weights.begin(), training.weights.end());
  auto total = static_cast<double>(training.features.rows());
  if (!weights.empty()) {
    const double unit = unit_for(std::ranges::max(weights), 0, 1023);
    for (double& weight : weights) weight *= unit;
    total = std::accumulate(weights.begin(), weights.end(), 0.0);
  }
  for (Axis& axis : axes) axis.unit = unit_for(largest[axis.column], 0, 1023);
  if (fit_intercept) {
    // Measured from the first row, the mean of a constant column is exact.
    training.features.visit([&](const auto& view) {
      for (Axis& axis : axes) axis.center = view(0, axis.column) * axis.unit;
    });
    const Moments offsets = measure(training, axes, weights);
    for (Axis& axis : axes) axis.center += offsets.sums[axis.column] / total;
  }
  const Moments spread = measure(training, axes, weights);
  for (Axis& axis : axes) {
    const double deviation = std::sqrt(spread.squares[axis.column] / total);
    if (deviation == 0) {
      axis = {.column = axis.column, .unit = 0};
    } else {
      // Only weights of wildly different sizes reach this floor.
      axis.scale = 1 / std::max(deviation, 0x1p-200);
    }
  }
  return {axes, fit_intercept ? 1.0 : 0.0};
}

}  // namespace

Axes fit_axes(const Training& training, bool standardize, bool fit_intercept) {
  std::vector<Axis> axes(training.shape.columns);
  for (std::size_t column = 0; column < axes.size(); ++column) axes[column].column = column;
  const Moments extent = measure(training, axes, {});
  return standardize ? standard_axes(training, std::move(axes), extent.largest, fit_intercept)
                     : raw_axes(std::move(axes), extent.largest, fit_intercept);
}

}  // namespace bagblend::detail
