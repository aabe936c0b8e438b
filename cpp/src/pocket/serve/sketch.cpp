#include "pocket/serve/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bagblend::detail {

namespace {

// The error bound is a first-order one, and would decide little beyond this.
constexpr std::size_t kMostColumns = std::size_t{1} << 14U;

// Far from the limits of float32, and with a centre that leaves it some bits for the spread.
bool is_tame(const Axis& axis) {
  return (axis.unit == 0 || (axis.unit >= 0x1p-40 && axis.unit <= 0x1p40)) &&
         axis.scale >= 0x1p-20 && axis.scale <= 0x1p20 && std::abs(axis.center * axis.scale) <= 256;
}

double length_of(const auto& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

}  // namespace

std::optional<Sketch> Sketch::of(const Ensemble& ensemble, const Axes& axes) {
  const std::size_t columns = ensemble.shape.columns;
  if (ensemble.shape.classes != 2 || axes.size() != columns || columns > kMostColumns ||
      (axes.constant() != 0 && axes.constant() != 1) ||
      !std::ranges::all_of(axes.list(), is_tame)) {
    return std::nullopt;
  }
  const std::size_t stride = round_up(columns, kGrain);
  Sketch sketch;
  sketch.slopes.assign(stride, 0);
  sketch.offsets.assign(stride, 0);
  for (std::size_t column = 0; column < columns; ++column) {
    sketch.slopes[column] = static_cast<float>(axes.units[column] * axes.scales[column]);
    sketch.offsets[column] = static_cast<float>(axes.centers[column] * axes.scales[column]);
  }
  sketch.offsets_length = static_cast<float>(length_of(sketch.offsets));
  sketch.least_square = static_cast<float>(axes.constant() + 0x1p-80);

  sketch.members = ensemble.members;
  sketch.planes.assign(sketch.members.size() * stride, 0);
  Buffer<double> exact;
  for (std::size_t member = 0; member < sketch.members.size(); ++member) {
    pocket_of(sketch.members[member]).spread_planes(axes, exact);
    // A plane so short that its exact scores may underflow is left too short to decide.
    const double stretch = 1 / std::max(length_of(exact), 0x1p-450);
    for (std::size_t column = 0; column < columns; ++column) {
      sketch.planes[member * stride + column] = static_cast<float>(exact[column] * stretch);
    }
    // A pocket that stayed at zero ties on every row, which is a vote for class 0.
    const bool is_zero = std::ranges::all_of(exact, std::logical_not{});
    sketch.intercepts.push_back(is_zero ? -1 : static_cast<float>(exact[columns] * stretch));
  }
  return sketch;
}

}  // namespace bagblend::detail
