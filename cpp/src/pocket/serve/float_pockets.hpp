// Two-class pockets in float32, for screening.
//
// They read rows as they are, which suits members too few to repay rounding each row to 16 bits.
//
// With u = 2^-24, the coordinate value × slope − offset is off by at most 4u × (|coordinate| +
// |offset|). Planes have length 1, so by Cauchy-Schwarz a score whose terms pass through d
// additions is off by at most u × ((d + 6) × |point| + 4 × |offsets|). The band is twice that. An
// overflow makes it infinite or NaN, which decides nothing.
#pragma once

#include <cstddef>
#include <vector>

#include "bag/scorer.hpp"
#include "pocket/model/pocket_member.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

struct FloatPockets {
  // `axes` holds every member's axes, each once. It takes two classes, every column in use, and
  // axes that float32 can hold.
  static bool supports(const WeightedMembers& terms, const Axes& axes);
  FloatPockets(const WeightedMembers& terms, const Axes& axes);

  [[nodiscard]] const float* plane(std::size_t member) const {
    return &planes[member * slopes.size()];
  }

  // By column.
  Buffer<float> slopes;
  Buffer<float> offsets;
  float offsets_length = 0;
  // The squared length of a point at the origin, and enough to cover underflow.
  float least_square = 0;

  std::vector<const Member*> members;
  Buffer<float> planes;
  Buffer<float> intercepts;
};

BAGBLEND_DECLARE_KERNELS(
    // Writes (rows, 2) counts of votes.
    void count_votes(const FloatPockets& pockets, const Features& block, double* counts);)

}  // namespace bagblend::detail
