#include "tree/train/stump/stump_maker.hpp"

#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {
namespace {

double total_of(std::span<const double> counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

MemberPtr constant_member(std::uint32_t leaf, Leaves leaves) {
  return std::make_shared<TreeMember>(kLeafLink | leaf, std::vector<Split>{}, std::move(leaves));
}

}  // namespace

// Between the bag's nearest values on either side of the best position.
double StumpMaker::threshold(std::size_t lane, const Candidate& best) const {
  const BlockedColumn& column = columns_[best.column];
  const auto in_bag = [&](std::size_t position) {
    return counts_.count(column.row_at(position), lane) != 0;
  };
  std::size_t low = best.position - 1;
  std::size_t high = best.position;
  while (!in_bag(low)) --low;
  while (high < column.present() && !in_bag(high)) ++high;
  if (high == column.present()) return kAbovePresent;
  return training_.features.visit([&](const auto& view) {
    return threshold_between(view(column.row_at(low), best.column),
                             view(column.row_at(high), best.column));
  });
}

// The best split, still without its leaves.
Split StumpMaker::best_split(std::size_t lane, const Lane& state) const {
  const double left = total_of(state.left);
  const bool missing_left = state.saw_missing
                                ? state.best.missing_left
                                : unseen_missing_goes_left(left, total_of(state.totals) - left);
  return {.threshold = threshold(lane, state.best),
          .test = state.best.column | (missing_left ? kMissingGoesLeft : 0),
          .importance = state.best.score > state.unsplit_score ? 1.0F : 0.0F,
          .left = kLeafLink,
          .right = kLeafLink};
}

MemberPtr StumpMaker::classifier(std::size_t lane, const Lane& state) {
  const std::size_t classes = training_.shape.classes;
  Leaves leaves(classes);
  const auto add_leaf = [&](const auto& weight_of) {
    class_weights_.resize(classes);
    for (std::uint32_t label = 0; label < classes; ++label) {
      class_weights_[label] = {label, weight_of(label)};
    }
    return leaves.add_distribution(class_weights_);
  };
  if (!state.best.exists()) {
    const std::uint32_t leaf = add_leaf([&](std::size_t label) { return state.totals[label]; });
    return constant_member(leaf, std::move(leaves));
  }
  Split split = best_split(lane, state);
  split.left |= add_leaf([&](std::size_t label) { return state.left[label]; });
  split.right |=
      add_leaf([&](std::size_t label) { return state.totals[label] - state.left[label]; });
  return std::make_shared<TreeMember>(0, std::vector{split}, std::move(leaves));
}

// Estimates come from the targets themselves, not from their fixed-point sums.
MemberPtr StumpMaker::regressor(std::size_t member, std::size_t lane, const Lane& state) {
  training_.job.checkpoint();
  training_.sampler.tally(member, tally_);
  const std::span<const double> targets = training_.targets;

  Leaves leaves(0);
  const auto add_leaf = [&](std::size_t rows, const auto& entry) {
    return leaves.add_estimate(leaf_estimate(
        rows, [&](std::size_t index) { return targets[tally_.rows[entry(index)]]; },
        [&](std::size_t index) { return static_cast<double>(tally_.counts[entry(index)]); }));
  };
  if (!state.best.exists()) {
    const std::uint32_t leaf = add_leaf(tally_.rows.size(), std::identity{});
    return constant_member(leaf, std::move(leaves));
  }
  Split split = best_split(lane, state);
  divide(split);
  split.left |= add_leaf(sides_[0].size(), [&](std::size_t index) { return sides_[0][index]; });
  split.right |= add_leaf(sides_[1].size(), [&](std::size_t index) { return sides_[1][index]; });
  return std::make_shared<TreeMember>(0, std::vector{split}, std::move(leaves));
}

void StumpMaker::divide(const Split& split) {
  const std::span<const std::uint32_t> rows = tally_.rows;
  auto& left = sides_[0];
  auto& right = sides_[1];
  left.resize(rows.size());
  right.resize(rows.size());
  std::size_t lefts = 0;
  training_.features.visit([&](const auto& view) {
    const bool missing_left = split.missing_goes_left();
    for (std::uint32_t entry = 0; entry < rows.size(); ++entry) {
      const double value = view(rows[entry], split.column());
      left[lefts] = right[entry - lefts] = entry;
      lefts += missing_left ? !(value > split.threshold) : value <= split.threshold;
    }
  });
  left.resize(lefts);
  right.resize(rows.size() - lefts);
}

}  // namespace bagblend::detail
