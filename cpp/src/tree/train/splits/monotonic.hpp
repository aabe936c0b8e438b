// Monotonic constraints. A split on a constrained column must put its sides' estimates in the right
// order. The point midway between them then bounds all the leaves on each side, so no later split
// can undo that order.
#pragma once

#include <algorithm>
#include <cmath>

namespace bagblend::detail {

// `direction` is 1 if the estimate must not fall as the column's value grows, -1 if it must not
// rise, and 0 for a free column.
struct EstimateBounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  [[nodiscard]] bool allow(int direction, double left, double right) const {
    return (direction > 0 ? left <= right : right <= left) && low <= std::min(left, right) &&
           std::max(left, right) <= high;
  }
  [[nodiscard]] double clip(double estimate) const { return std::clamp(estimate, low, high); }
  [[nodiscard]] EstimateBounds of_child(int direction, double middle, bool right) const {
    if (direction == 0) return *this;
    return (direction > 0) == right ? EstimateBounds{clip(middle), high}
                                    : EstimateBounds{low, clip(middle)};
  }
};

}  // namespace bagblend::detail
