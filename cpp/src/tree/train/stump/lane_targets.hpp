// Regression targets as the lanes take them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "tree/train/splits/targets.hpp"
#include "tree/train/stump/lane_counts.hpp"

namespace bagblend::detail {

// Whole numbers in the order of the targets.
struct FixedTargets {
  TargetScale scale;
  std::vector<double> values;
  double median = 0;
};

class LaneTargets {
 public:
  // Empty for classes.
  explicit LaneTargets(const Training& training);

  // A label for each row: 1 above the median, else 0.
  [[nodiscard]] std::span<const std::int32_t> above_median() const { return above_median_; }
  // In the scale that the tree trainer starts from.
  [[nodiscard]] const FixedTargets& shared() const { return shared_; }
  // In the finest scale for samples of up to this weight within `range`. Other rows are clamped to
  // it.
  [[nodiscard]] FixedTargets within(TargetRange range, double weight) const;
  [[nodiscard]] TargetRange range_of(const LaneCounts& counts, std::size_t lane) const;

 private:
  std::span<const double> targets_;
  std::vector<std::uint32_t> ascending_;
  std::vector<std::int32_t> above_median_;
  FixedTargets shared_;
};

}  // namespace bagblend::detail
