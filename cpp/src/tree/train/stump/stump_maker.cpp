#include "tree/train/stump/stump_maker.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {
namespace {

double total_of(std::span<const double> counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

}  // namespace

void StumpMaker::make(std::size_t first_member, LaneSet lanes, const PerLane<LaneState>& states,
                      std::span<MemberPtr> members) {
  std::vector<std::size_t> listed;
  for (std::size_t lane = 0; lane < kMemberLanes; ++lane) {
    if ((lanes & only(lane)) != 0) listed.push_back(lane);
  }
  if (training_.shape.classes == 0 || listed.empty()) {
    for (const std::size_t lane : listed) {
      members[lane] = regressor(first_member + lane, lane, states[lane]);
    }
    return;
  }
  all_rows_.resize(training_.features.rows());
  std::iota(all_rows_.begin(), all_rows_.end(), 0U);
  PerLane<std::uint32_t> rows{};
  counts_.add_distinct(all_rows_, rows);
  const PerLane<std::uint32_t> left_rows = rows_on_left(listed, states);
  for (const std::size_t lane : listed) {
    members[lane] = classifier(lane, states[lane], rows[lane], left_rows[lane]);
  }
}

// Each lane's distinct rows left of its split. Lanes that chose one column share a pass over it.
PerLane<std::uint32_t> StumpMaker::rows_on_left(std::vector<std::size_t> lanes,
                                                const PerLane<LaneState>& states) const {
  std::erase_if(lanes, [&](std::size_t lane) { return !states[lane].best.exists(); });
  std::ranges::sort(lanes, {}, [&](std::size_t lane) {
    return std::pair(states[lane].best.column, states[lane].best.position);
  });
  PerLane<std::uint32_t> left_rows{};
  for (auto lane = lanes.begin(); lane != lanes.end();) {
    training_.job.checkpoint();
    const std::uint32_t index = states[*lane].best.column;
    const BlockedColumn& column = columns_[index];
    PerLane<std::uint32_t> missing{};
    counts_.add_distinct(column.sorted.subspan(column.present()), missing);
    PerLane<std::uint32_t> below{};
    for (std::size_t done = 0; lane != lanes.end() && states[*lane].best.column == index; ++lane) {
      const Candidate& best = states[*lane].best;
      counts_.add_distinct(column.sorted.subspan(done, best.position - done), below);
      done = best.position;
      left_rows[*lane] = below[*lane] + (best.missing_left ? missing[*lane] : 0);
    }
  }
  return left_rows;
}

// Between the sample's nearest values on either side of the best position.
double StumpMaker::threshold(std::size_t lane, const Candidate& best) const {
  const BlockedColumn& column = columns_[best.column];
  const auto is_drawn = [&](std::size_t position) {
    return counts_.count(column.row_at(position), lane) != 0;
  };
  std::size_t low = best.position - 1;
  std::size_t high = best.position;
  while (!is_drawn(low)) --low;
  while (high < column.present() && !is_drawn(high)) ++high;
  if (high == column.present()) return kAbovePresent;
  return training_.features.visit([&](const auto& view) {
    return threshold_between(view(column.row_at(low), best.column),
                             view(column.row_at(high), best.column));
  });
}

Condition StumpMaker::add_split(TreeBuilder& builder, std::size_t lane,
                                const LaneState& state) const {
  const double left = total_of(state.left);
  const bool missing_left = state.saw_missing
                                ? state.best.missing_left
                                : unseen_missing_goes_left(left, total_of(state.totals) - left);
  const Condition condition{threshold(lane, state.best), state.best.column, missing_left};
  builder.add_split(condition, state.best.score > state.unsplit_score ? 1.0F : 0.0F);
  return condition;
}

MemberPtr StumpMaker::classifier(std::size_t lane, const LaneState& state, std::size_t rows,
                                 std::size_t left_rows) {
  const std::size_t classes = training_.shape.classes;
  TreeBuilder builder(classes, 1);
  const auto add_leaf = [&](std::size_t leaf_rows, const auto& weight_of) {
    class_weights_.resize(classes);
    double weight = 0;
    for (std::uint32_t label = 0; label < classes; ++label) {
      class_weights_[label] = {label, weight_of(label)};
      weight += weight_of(label);
    }
    builder.add_class_weights(class_weights_, {weight, leaf_rows});
  };
  if (state.best.exists()) {
    add_split(builder, lane, state);
    add_leaf(left_rows, [&](std::size_t label) { return state.left[label]; });
    add_leaf(rows - left_rows,
             [&](std::size_t label) { return state.totals[label] - state.left[label]; });
  } else {
    add_leaf(rows, [&](std::size_t label) { return state.totals[label]; });
  }
  return builder.finish();
}

// Estimates come from the targets themselves, not from their fixed-point sums.
MemberPtr StumpMaker::regressor(std::size_t member, std::size_t lane, const LaneState& state) {
  training_.job.checkpoint();
  training_.sampler.tally(member, tally_);
  const std::span<const double> targets = training_.targets;

  TreeBuilder builder(0, 1);
  const auto add_leaf = [&](std::size_t rows, const auto& entry) {
    const auto target_of = [&](std::size_t index) { return targets[tally_.rows[entry(index)]]; };
    const auto weight_of = [&](std::size_t index) -> double { return tally_.counts[entry(index)]; };
    const TargetMoments moments = target_moments(rows, target_of, weight_of);
    builder.add_estimate(moments.mean, {moments.weight, rows, moments.variance});
    if (training_.keep_targets) builder.keep_targets(rows, target_of, weight_of);
  };
  if (state.best.exists()) {
    divide(add_split(builder, lane, state));
    for (const auto& side : sides_) {
      add_leaf(side.size(), [&](std::size_t index) { return side[index]; });
    }
  } else {
    add_leaf(tally_.rows.size(), std::identity{});
  }
  return builder.finish();
}

void StumpMaker::divide(const Condition condition) {
  const std::span<const std::uint32_t> rows = tally_.rows;
  auto& left = sides_[0];
  auto& right = sides_[1];
  left.resize(rows.size());
  right.resize(rows.size());
  std::size_t lefts = 0;
  training_.features.visit([&](const auto& view) {
    for (std::uint32_t entry = 0; entry < rows.size(); ++entry) {
      left[lefts] = right[entry - lefts] = entry;
      lefts += condition.goes_left(view(rows[entry], condition.column));
    }
  });
  left.resize(lefts);
  right.resize(rows.size() - lefts);
}

}  // namespace bagblend::detail
