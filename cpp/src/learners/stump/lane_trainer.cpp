#include "learners/stump/lane_trainer.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "learners/splits/targets.hpp"
#include "learners/stump/search.hpp"
#include "learners/tree/tree_trainer.hpp"
#include "learners/tree_model/tree_member.hpp"

namespace bagblend::detail {
namespace {

// Regression targets as the search takes them. Empty for classes.
struct FixedTargets {
  TargetScale scale;
  std::vector<double> values;
  double median = 0;
  std::vector<std::int32_t> above_median;

  explicit FixedTargets(const Training& training) : values(training.targets.size()) {
    if (values.empty()) return;
    scale = TargetScale::shared(training.targets, training.sampler.largest_size());
    std::transform(training.targets.begin(), training.targets.end(), values.begin(), scale);
    std::vector<double> ordered = values;
    const auto middle = ordered.begin() + static_cast<std::ptrdiff_t>(ordered.size() / 2);
    std::nth_element(ordered.begin(), middle, ordered.end());
    median = *middle;
    for (const double value : values) above_median.push_back(value > median ? 1 : 0);
  }
};

double total_of(std::span<const double> counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

class LaneTrainer final : public Trainer {
 public:
  LaneTrainer(Criterion criterion, const Training& training)
      : training_(training),
        targets_(training),
        labels_(is_regression() ? targets_.above_median : training.labels),
        classes_(is_regression() ? 2 : training.shape.classes),
        columns_(training.features, labels_, classes_, training.job),
        problem_{criterion,       classes_, labels_,     targets_.values,
                 targets_.median, columns_, training.job},
        workspaces_(training.job) {}

  // Unfilled lanes cost less than idle threads.
  [[nodiscard]] std::size_t batch_size() const override {
    return std::min(kBagLanes, divide_up(training_.members, training_.job.threads()));
  }
  [[nodiscard]] double nanoseconds_per_member() const override {
    return 1000 + static_cast<double>(training_.sampler.typical_size()) +
           0.05 * static_cast<double>(labels_.size() * columns_.size());
  }

  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    Workspace& space = workspaces_.get(worker, problem_);
    space.counts.draw(training_.sampler, first, members.size(), training_.job);
    for (std::size_t lane = 0; lane < members.size(); ++lane) {
      space.lanes[lane].key = root_key(training_.sampler.member_seed(first + lane));
    }
    space.search->run(space.counts, column_users(first, members.size()), space.lanes);
    for (std::size_t lane = 0; lane < members.size(); ++lane) {
      members[lane] =
          is_regression() ? regressor(first + lane, lane, space, worker) : classifier(lane, space);
    }
  }

 private:
  struct Workspace {
    LaneCounts counts;
    std::unique_ptr<LaneSearch> search;
    PerLane<Lane> lanes;
    std::vector<ClassWeight> class_weights;
    Tally tally;
    // Indices into the tally, for each side.
    std::array<Buffer<std::uint32_t>, 2> sides;

    explicit Workspace(const SearchProblem& problem)
        : counts(problem.labels.size()), search(BAGBLEND_KERNEL(make_lane_search)(problem)) {}
  };

  [[nodiscard]] bool is_regression() const { return training_.shape.classes == 0; }

  [[nodiscard]] std::vector<LaneSet> column_users(std::size_t first, std::size_t bags) const {
    const bool uses_all = training_.sampler.uses_all_columns();
    std::vector<LaneSet> users(columns_.size(), uses_all ? ~LaneSet{0} >> (kBagLanes - bags) : 0);
    for (std::size_t lane = 0; lane < bags && !uses_all; ++lane) {
      for (const std::uint32_t column : training_.sampler.columns(first + lane)) {
        users[column] |= LaneSet{1} << lane;
      }
    }
    return users;
  }

  // Between the bag's nearest values on either side of the best position.
  [[nodiscard]] double threshold(std::size_t lane, const Workspace& space) const {
    const Candidate& best = space.lanes[lane].best;
    const BlockedColumn& column = columns_[best.column];
    const auto in_bag = [&](std::size_t position) {
      return space.counts.count(column.row_at(position), lane) != 0;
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
  [[nodiscard]] Split best_split(std::size_t lane, const Workspace& space) const {
    const Lane& state = space.lanes[lane];
    const double left = total_of(state.left);
    const bool missing_left = state.saw_missing
                                  ? state.best.missing_left
                                  : unseen_missing_goes_left(left, total_of(state.totals) - left);
    return {.threshold = threshold(lane, space),
            .test = state.best.column | (missing_left ? kMissingGoesLeft : 0),
            .importance = state.best.score > state.unsplit_score ? 1.0F : 0.0F,
            .left = kLeafLink,
            .right = kLeafLink};
  }

  static MemberPtr constant_member(std::uint32_t leaf, Leaves leaves) {
    return std::make_shared<TreeMember>(kLeafLink | leaf, std::vector<Split>{}, std::move(leaves));
  }

  MemberPtr classifier(std::size_t lane, Workspace& space) const {
    const Lane& state = space.lanes[lane];
    Leaves leaves(classes_);
    const auto add_leaf = [&](const auto& weight_of) {
      space.class_weights.resize(classes_);
      for (std::uint32_t label = 0; label < classes_; ++label) {
        space.class_weights[label] = {label, weight_of(label)};
      }
      return leaves.add_distribution(space.class_weights);
    };
    if (!state.best.exists()) {
      const std::uint32_t leaf = add_leaf([&](std::size_t label) { return state.totals[label]; });
      return constant_member(leaf, std::move(leaves));
    }
    Split split = best_split(lane, space);
    split.left |= add_leaf([&](std::size_t label) { return state.left[label]; });
    split.right |=
        add_leaf([&](std::size_t label) { return state.totals[label] - state.left[label]; });
    return std::make_shared<TreeMember>(0, std::vector{split}, std::move(leaves));
  }

  // Estimates come from the targets themselves, not from their fixed-point sums.
  MemberPtr regressor(std::size_t member, std::size_t lane, Workspace& space, std::size_t worker) {
    training_.job.checkpoint();
    const Lane& state = space.lanes[lane];
    Tally& tally = space.tally;
    training_.sampler.tally(member, tally);
    const std::span<const double> targets = training_.targets;
    double low = targets[tally.rows[0]];
    double high = low;
    for (const std::uint32_t row : tally.rows) {
      low = std::min(low, targets[row]);
      high = std::max(high, targets[row]);
    }
    if (low != high && targets_.scale.yields_to({low, high, total_of(state.totals)})) {
      return train_singly(member, worker);
    }

    Leaves leaves(0);
    const auto add_leaf = [&](std::size_t rows, const auto& entry) {
      return leaves.add_estimate(leaf_estimate(
          rows, [&](std::size_t index) { return targets[tally.rows[entry(index)]]; },
          [&](std::size_t index) { return static_cast<double>(tally.counts[entry(index)]); }));
    };
    if (low == high || !state.best.exists()) {
      const std::uint32_t leaf = add_leaf(tally.rows.size(), std::identity{});
      return constant_member(leaf, std::move(leaves));
    }
    Split split = best_split(lane, space);
    divide(split, space);
    const auto& sides = space.sides;
    split.left |= add_leaf(sides[0].size(), [&](std::size_t index) { return sides[0][index]; });
    split.right |= add_leaf(sides[1].size(), [&](std::size_t index) { return sides[1][index]; });
    return std::make_shared<TreeMember>(0, std::vector{split}, std::move(leaves));
  }

  void divide(const Split& split, Workspace& space) const {
    const std::span<const std::uint32_t> rows = space.tally.rows;
    auto& left = space.sides[0];
    auto& right = space.sides[1];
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

  // A bag that misses the outliers needs a finer fixed point than the one that lanes share.
  MemberPtr train_singly(std::size_t member, std::size_t worker) {
    if (const std::scoped_lock lock(single_mutex_); !single_) {
      single_ = make_single_trainer(problem_.criterion, training_);
    }
    MemberPtr trained;
    single_->train(member, {&trained, 1}, worker);
    return trained;
  }

  Training training_;
  FixedTargets targets_;
  std::span<const std::int32_t> labels_;
  std::size_t classes_;
  BlockedColumns columns_;
  SearchProblem problem_;
  PerWorker<Workspace> workspaces_;
  std::mutex single_mutex_;
  std::unique_ptr<Trainer> single_;
};

}  // namespace

std::unique_ptr<Trainer> make_single_trainer(Criterion criterion, const Training& training) {
  return make_tree_trainer({.criterion = criterion, .max_depth = 1}, training);
}

std::unique_ptr<Trainer> make_lane_trainer(Criterion criterion, const Training& training) {
  return std::make_unique<LaneTrainer>(criterion, training);
}

}  // namespace bagblend::detail
