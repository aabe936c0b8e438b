#include "tree/train/stump/lane_trainer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/strategy.hpp"
#include "tree/train/columns/sorted_columns.hpp"
#include "tree/train/stump/lane_targets.hpp"
#include "tree/train/stump/search.hpp"
#include "tree/train/stump/stump_maker.hpp"
#include "tree/train/tree_trainer.hpp"

namespace bagblend::detail {
namespace {

// A search costs about as much as the tree trainer takes for this many samples.
constexpr int kFewestRoundedLanes = 12;
// A sample whose targets span fewer units than this would shortlist nearly every column.
constexpr double kFewestTargetUnits = 4096;

template <class Visit>
void for_each_lane(LaneSet lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::size_t>(std::countr_zero(lanes)));
}

class LaneTrainer final : public Trainer {
 public:
  LaneTrainer(Tree tree, const Training& training)
      : tree_(std::move(tree)),
        training_(training),
        targets_(training),
        labels_(is_regression() ? targets_.above_median() : training.labels),
        classes_(is_regression() ? 2 : training.shape.classes),
        columns_(training.features, used_columns(training), labels_, classes_, training.job),
        problem_{tree_.criterion, classes_, labels_, {}, 0, columns_, training.job},
        workspaces_(training.job) {}

  // Unfilled lanes cost less than idle threads.
  [[nodiscard]] std::size_t batch_size() const override {
    return std::min(kMemberLanes, divide_up(training_.members, training_.job.threads()));
  }
  [[nodiscard]] double nanoseconds_per_member() const override {
    return 1000 + static_cast<double>(training_.sampler.typical_size()) +
           0.05 * static_cast<double>(labels_.size() * columns_.size());
  }

  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    const Batch batch{first, members, worker, workspaces_.get(worker, training_, problem_)};
    LaneSet pending = ~LaneSet{0} >> (kMemberLanes - members.size());
    if (!has_weights() || shortlists_pay_) {
      batch.space.counts.draw(training_.sampler, first, members.size(), training_.job);
      if (has_weights()) batch.space.counts.weigh(training_.weights);
      pending &=
          ~(is_regression() ? train_regressors(batch, pending) : train_classifiers(batch, pending));
    }
    for_each_lane(pending, [&](std::size_t lane) {
      training_.job.checkpoint();
      tree_trainer().train(first + lane, members.subspan(lane, 1), worker);
    });
  }

 private:
  struct Workspace {
    SearchProblem problem;
    LaneCounts counts;
    std::unique_ptr<BatchSearch> search;
    PerLane<LaneState> lanes;
    StumpMaker maker;

    Workspace(const Training& training, const SearchProblem& shared)
        : problem(shared),
          counts(problem.labels.size()),
          search(BAGBLEND_KERNEL(make_batch_search)(problem)),
          maker(training, problem.columns, counts) {}
  };

  struct Batch {
    std::size_t first;
    std::span<MemberPtr> members;
    std::size_t worker;
    Workspace& space;
  };

  [[nodiscard]] bool is_regression() const { return training_.shape.classes == 0; }
  [[nodiscard]] bool has_weights() const { return !training_.weights.empty(); }

  // Made on first use, as it ranks all the columns.
  TreeTrainer& tree_trainer() {
    const std::scoped_lock lock(mutex_);
    if (!tree_trainer_) tree_trainer_.emplace(tree_, training_);
    return *tree_trainer_;
  }

  // These return the lanes that they trained.

  LaneSet train_classifiers(const Batch& batch, LaneSet lanes) {
    if (has_weights())
      for_each_lane(lanes, [&](std::size_t lane) { start_shortlist(batch, lane, 0); });
    return search(batch, lanes);
  }

  // A sample that misses the outliers needs a finer unit than the shared one. Each further search
  // takes the unit of the samples that are left.
  LaneSet train_regressors(const Batch& batch, LaneSet lanes) {
    const LaneCounts& counts = batch.space.counts;
    PerLane<TargetRange> ranges{};
    LaneSet varied = 0;
    LaneSet exact = 0;
    for_each_lane(lanes, [&](std::size_t lane) {
      const auto [low, high] = ranges[lane] = targets_.range_of(counts, lane);
      if (low == high) return;
      varied |= only(lane);
      const TargetScale own(low, high, counts.total(lane));
      if (!has_weights() && !targets_.shared().scale.yields_to(own)) exact |= only(lane);
    });
    const auto search_in = [&](const FixedTargets& fixed, LaneSet searched, LaneSet rounded) {
      for_each_lane(rounded, [&](std::size_t lane) {
        const double units = fixed.scale(ranges[lane].high) - fixed.scale(ranges[lane].low);
        if (units < kFewestTargetUnits) return;
        start_shortlist(batch, lane, units);
        searched |= only(lane);
      });
      batch.space.problem.targets = fixed.values;
      batch.space.problem.median = fixed.median;
      return search(batch, searched);
    };

    LaneSet done = exact == 0 ? 0 : search_in(targets_.shared(), exact, varied & ~exact);
    while (std::popcount(varied & ~done) >= kFewestRoundedLanes) {
      TargetRange hull = ranges[std::countr_zero(varied & ~done)];
      double heaviest = 0;
      for_each_lane(varied & ~done, [&](std::size_t lane) {
        hull = {std::min(hull.low, ranges[lane].low), std::max(hull.high, ranges[lane].high)};
        heaviest = std::max(heaviest, counts.total(lane));
      });
      const LaneSet more = search_in(targets_.within(hull, heaviest), 0, varied & ~done);
      done |= more;
      if (std::popcount(more) < kFewestRoundedLanes) break;
    }
    return done;
  }

  void start_shortlist(const Batch& batch, std::size_t lane, double target_range) const {
    const LaneCounts& counts = batch.space.counts;
    batch.space.lanes[lane].shortlist.emplace(
        problem_.criterion, RoundedSample{counts.total(lane), counts.error(lane), target_range});
  }

  LaneSet search(const Batch& batch, LaneSet lanes) {
    Workspace& space = batch.space;
    for_each_lane(lanes, [&](std::size_t lane) {
      space.lanes[lane].seed = root_seed(training_.sampler.member_seed(batch.first + lane));
    });
    space.search->run(space.counts, column_users(batch.first, lanes), space.lanes);
    LaneSet rounded = 0;
    for_each_lane(lanes, [&](std::size_t lane) {
      if (space.lanes[lane].shortlist) rounded |= only(lane);
    });
    space.maker.make(batch.first, lanes & ~rounded, space.lanes, batch.members);
    const std::size_t offered = training_.sampler.columns_per_member() * std::popcount(lanes);
    if (rounded != 0 && 2 * decide_shortlists(batch, rounded) > offered) shortlists_pay_ = false;
    return lanes;
  }

  // Returns the lists' total length.
  std::size_t decide_shortlists(const Batch& batch, LaneSet lanes) {
    std::size_t listed = 0;
    for_each_lane(lanes, [&](std::size_t lane) {
      training_.job.checkpoint();
      const std::optional<Shortlist> shortlist =
          std::exchange(batch.space.lanes[lane].shortlist, {});
      std::vector<std::uint32_t> columns;
      if (shortlist) columns = shortlist->columns();
      // An empty list means that the sample has no split, whichever columns are tried.
      if (columns.empty()) columns = training_.sampler.columns(batch.first + lane);
      batch.members[lane] = tree_trainer().train_among(batch.first + lane, columns, batch.worker);
      listed += columns.size();
    });
    return listed;
  }

  [[nodiscard]] std::vector<LaneSet> column_users(std::size_t first, LaneSet lanes) const {
    const bool uses_all = training_.sampler.uses_all_columns();
    std::vector<LaneSet> users(columns_.size(), uses_all ? lanes : 0);
    for_each_lane(uses_all ? 0 : lanes, [&](std::size_t lane) {
      for (const std::uint32_t column : training_.sampler.columns(first + lane)) {
        users[column] |= only(lane);
      }
    });
    return users;
  }

  Tree tree_;
  Training training_;
  LaneTargets targets_;
  std::span<const std::int32_t> labels_;
  std::size_t classes_;
  BlockedColumns columns_;
  SearchProblem problem_;
  PerWorker<Workspace> workspaces_;
  // Cleared once a batch keeps most of its columns, as wild weights or targets make it do.
  std::atomic<bool> shortlists_pay_ = true;
  std::mutex mutex_;
  std::optional<TreeTrainer> tree_trainer_;
};

// As measured: lanes pay for every row and every class, whether a sample holds it or not.
bool lanes_repay(Criterion criterion, const Training& training) {
  constexpr std::size_t kMostRowsPerDraw = 64;
  constexpr std::size_t kFewestDrawsPerClass = 24;
  constexpr std::size_t kMostEntropyClasses = 128;
  const std::size_t rows = training.features.rows();
  const std::size_t draws = training.sampler.typical_size();
  const std::size_t classes = training.shape.classes;
  if (rows > std::min(kMostRowsPerDraw, 2 * training.members) * draws) return false;
  if (criterion == Criterion::entropy && classes > kMostEntropyClasses) return false;
  if (criterion != Criterion::error && classes > 2 && draws < kFewestDrawsPerClass * classes) {
    return false;
  }
  // With real weights the tree trainer still has the last word, so lanes must spare it many columns
  // of many large samples.
  const std::size_t columns = training.sampler.columns_per_member();
  return training.weights.empty() ||
         (training.members >= 32 && columns >= 16 && 2 * columns >= training.features.columns() &&
          4 * draws >= rows);
}

}  // namespace

bool stump_lanes_take(Criterion criterion, const Training& training) {
  // Bounds the lanes' workspace, and the rounding of their screens.
  constexpr std::size_t kMostClasses = 4096;
  constexpr std::array kScreened{Criterion::gini, Criterion::entropy, Criterion::error,
                                 Criterion::squared_error};
  return std::ranges::count(kScreened, criterion) != 0 && training.shape.classes <= kMostClasses &&
         use_strategy(Strategy::stump_lanes, lanes_repay(criterion, training));
}

std::unique_ptr<Trainer> make_lane_trainer(const Tree& tree, const Training& training) {
  return std::make_unique<LaneTrainer>(tree, training);
}

}  // namespace bagblend::detail
