#include "pocket/serve/float_pockets.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bagblend::detail {

namespace {

// The error bound is a first-order one, and would decide little beyond this.
constexpr std::size_t kMostColumns = std::size_t{1} << 14U;

// Far from the limits of float32, and with a centre that leaves it some bits for the spread.
bool fits_float32(const Axis& axis) {
  return (axis.unit == 0 || (axis.unit >= 0x1p-40 && axis.unit <= 0x1p40)) &&
         axis.scale >= 0x1p-20 && axis.scale <= 0x1p20 && std::abs(axis.center * axis.scale) <= 256;
}

double length_of(const auto& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
}

}  // namespace

bool FloatPockets::supports(const WeightedMembers& terms, const Axes& axes) {
  return terms.shape.classes == 2 && axes.size() == terms.shape.columns &&
         axes.size() <= kMostColumns && (axes.constant() == 0 || axes.constant() == 1) &&
         std::ranges::all_of(axes.list(), fits_float32);
}

FloatPockets::FloatPockets(const WeightedMembers& terms, const Axes& axes)
    : members(terms.members) {
  const std::size_t columns = axes.size();
  slopes.assign(columns, 0);
  offsets.assign(columns, 0);
  for (std::size_t column = 0; column < columns; ++column) {
    slopes[column] = static_cast<float>(axes.units[column] * axes.scales[column]);
    offsets[column] = static_cast<float>(axes.centers[column] * axes.scales[column]);
  }
  offsets_length = static_cast<float>(length_of(offsets));
  least_square = static_cast<float>(axes.constant() + 0x1p-80);

  planes.assign(members.size() * columns, 0);
  Buffer<double> exact;
  for (std::size_t member = 0; member < members.size(); ++member) {
    pocket_of(members[member]).spread_planes(axes, exact);
    // A plane so short that its exact scores may underflow is left too short to decide.
    const double stretch = 1 / std::max(length_of(exact), 0x1p-450);
    for (std::size_t column = 0; column < columns; ++column) {
      planes[member * columns + column] = static_cast<float>(exact[column] * stretch);
    }
    // A pocket that stayed at zero ties on every row, which is a vote for class 0.
    const bool is_zero = std::ranges::all_of(exact, std::logical_not{});
    intercepts.push_back(is_zero ? -1 : static_cast<float>(exact[columns] * stretch));
  }
}

}  // namespace bagblend::detail
