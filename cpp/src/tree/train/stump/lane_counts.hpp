// Up to 64 samples side by side. Each is a SIMD lane, and a row's counts in all of them fill one
// cache line, so one load and one add move a row to the left side of every sample.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"
#include "sampling/sampler.hpp"

namespace bagblend::detail {

inline constexpr std::size_t kMemberLanes = 64;

// Bit i stands for lane i.
using LaneSet = std::uint64_t;

constexpr LaneSet only(std::size_t lane) { return LaneSet{1} << lane; }

template <class T>
using PerLane = std::array<T, kMemberLanes>;

// A plane holds one base-256 digit of every count, in a cache line per row.
using CountPlane = Buffer<std::uint8_t>;

// How far a lane's weights are from the truth, in the lane's units.
struct WeightError {
  // The sum of the rows' errors.
  double total = 0;
  // The Euclidean distance between the square roots of the weights.
  double distance = 0;
};

BAGBLEND_DECLARE_KERNELS(void weigh_counts(std::span<const double> weights,
                                           std::vector<CountPlane>& planes,
                                           PerLane<std::uint32_t>& totals,
                                           PerLane<WeightError>& errors);)

class LaneCounts {
 public:
  explicit LaneCounts(std::size_t rows);

  // Draws the samples of members first, first + 1, ... into the first lanes. The rest count
  // nothing.
  void draw(const Sampler& sampler, std::size_t first, std::size_t samples, Job& job);

  // Multiplies each count by a whole number roughly in proportion to its row's weight, and never
  // by 0.
  void weigh(std::span<const double> weights) {
    BAGBLEND_KERNEL(weigh_counts)(weights, planes_, totals_, errors_);
  }

  [[nodiscard]] double total(std::size_t lane) const { return totals_[byte_of(lane)]; }
  [[nodiscard]] WeightError error(std::size_t lane) const { return errors_[byte_of(lane)]; }

  // The lowest digit first. There is a second plane only if a count passes 255.
  [[nodiscard]] const std::vector<CountPlane>& planes() const { return planes_; }
  [[nodiscard]] std::uint32_t count(std::size_t row, std::size_t lane) const {
    std::uint32_t count = 0;
    for (auto plane = planes_.rbegin(); plane != planes_.rend(); ++plane) {
      count = count << 8U | (*plane)[row * kMemberLanes + byte_of(lane)];
    }
    return count;
  }
  // Adds 1 to each lane's entry of `distinct` for each of these rows that it drew. Ignores a row's
  // top bit, so that it can take a part of BlockedColumn::sorted.
  void add_distinct(std::span<const std::uint32_t> rows, PerLane<std::uint32_t>& distinct) const;

 private:
  // Lanes are interleaved so that shifts and masks, which every instruction set has, widen a line
  // to 32-bit counts in lane order.
  static constexpr std::size_t byte_of(std::size_t lane) { return lane % 16 * 4 + lane / 16; }
  static constexpr std::size_t lane_of(std::size_t byte) { return byte % 4 * 16 + byte / 4; }

  void carry(std::size_t place);

  std::size_t rows_;
  std::vector<CountPlane> planes_;
  // In the order of a line's bytes.
  PerLane<std::uint32_t> totals_{};
  PerLane<WeightError> errors_{};
  // A few samples, one after another: drawing one touches a byte per row, not a line.
  std::size_t staging_stride_;
  Buffer<std::uint8_t> staging_;
};

}  // namespace bagblend::detail
