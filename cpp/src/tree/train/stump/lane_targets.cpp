#include "tree/train/stump/lane_targets.hpp"

#include <algorithm>
#include <array>

#include "tree/train/columns/sorted_columns.hpp"

namespace bagblend::detail {

LaneTargets::LaneTargets(const Training& training) : targets_(training.targets) {
  if (targets_.empty()) return;
  sort_columns(column_major(targets_.data(), targets_.size(), 1), std::array{0U}, training.job,
               [this](const SortedColumn& sorted) {
                 ascending_.assign(sorted.rows.begin(), sorted.rows.end());
               });
  const double median = targets_[ascending_[ascending_.size() / 2]];
  for (const double target : targets_) above_median_.push_back(target > median ? 1 : 0);
  shared_ = within({targets_[ascending_.front()], targets_[ascending_.back()]},
                   static_cast<double>(training.sampler.largest_size()));
}

FixedTargets LaneTargets::within(TargetRange range, double weight) const {
  FixedTargets fixed{{range.low, range.high, weight}, std::vector<double>(targets_.size())};
  std::ranges::transform(targets_, fixed.values.begin(), [&](double target) {
    return fixed.scale(std::clamp(target, range.low, range.high));
  });
  fixed.median = fixed.values[ascending_[ascending_.size() / 2]];
  return fixed;
}

TargetRange LaneTargets::range_of(const LaneCounts& counts, std::size_t lane) const {
  const auto is_drawn = [&](std::uint32_t row) { return counts.count(row, lane) != 0; };
  return {targets_[*std::find_if(ascending_.begin(), ascending_.end(), is_drawn)],
          targets_[*std::find_if(ascending_.rbegin(), ascending_.rend(), is_drawn)]};
}

}  // namespace bagblend::detail
