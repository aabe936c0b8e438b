#include "tree/train/stump/lane_trainer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <optional>
#include <vector>

#include "tree/train/splits/sorted_columns.hpp"
#include "tree/train/stump/lane_targets.hpp"
#include "tree/train/stump/search.hpp"
#include "tree/train/stump/single_trainers.hpp"
#include "tree/train/stump/stump_maker.hpp"

namespace bagblend::detail {
namespace {

// A search costs about as much as the tree trainer takes for this many bags.
constexpr int kFewestRoughLanes = 12;
// A bag whose targets span fewer units than this would shortlist nearly every column.
constexpr double kFewestTargetUnits = 4096;

template <class Visit>
void for_each_lane(LaneSet lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<std::size_t>(std::countr_zero(lanes)));
}

class LaneTrainer final : public Trainer {
 public:
  LaneTrainer(Criterion criterion, const Training& training)
      : training_(training),
        targets_(training),
        labels_(is_regression() ? targets_.above_median() : training.labels),
        classes_(is_regression() ? 2 : training.shape.classes),
        columns_(training.features, used_columns(training), labels_, classes_, training.job),
        problem_{criterion, classes_, labels_, {}, 0, columns_, training.job},
        workspaces_(training.job),
        singles_(criterion, training_) {}

  // Unfilled lanes cost less than idle threads.
  [[nodiscard]] std::size_t batch_size() const override {
    return std::min(kBagLanes, divide_up(training_.members, training_.job.threads()));
  }
  [[nodiscard]] double nanoseconds_per_member() const override {
    return 1000 + static_cast<double>(training_.sampler.typical_size()) +
           0.05 * static_cast<double>(labels_.size() * columns_.size());
  }

  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    const Batch batch{first, members, worker, workspaces_.get(worker, training_, problem_)};
    LaneSet pending = ~LaneSet{0} >> (kBagLanes - members.size());
    if (!has_weights() || shortlists_pay_) {
      batch.space.counts.draw(training_.sampler, first, members.size(), training_.job);
      if (has_weights()) batch.space.counts.weigh(training_.weights);
      pending &=
          ~(is_regression() ? train_regressors(batch, pending) : train_classifiers(batch, pending));
    }
    for_each_lane(pending, [&](std::size_t lane) {
      training_.job.checkpoint();
      singles_.for_any_column().train(first + lane, members.subspan(lane, 1), worker);
    });
  }

 private:
  struct Workspace {
    SearchProblem problem;
    LaneCounts counts;
    std::unique_ptr<LaneSearch> search;
    PerLane<Lane> lanes;
    StumpMaker maker;

    Workspace(const Training& training, const SearchProblem& shared)
        : problem(shared),
          counts(problem.labels.size()),
          search(BAGBLEND_KERNEL(make_lane_search)(problem)),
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

  // These return the lanes that they trained.

  LaneSet train_classifiers(const Batch& batch, LaneSet lanes) {
    if (has_weights()) for_each_lane(lanes, [&](std::size_t lane) { make_rough(batch, lane, 0); });
    return search(batch, lanes);
  }

  // A bag that misses the outliers needs a finer unit than the shared one. Each further search
  // takes the unit of the bags that are left.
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
    const auto search_in = [&](const FixedTargets& fixed, LaneSet sure, LaneSet rough) {
      for_each_lane(rough, [&](std::size_t lane) {
        const double units = fixed.scale(ranges[lane].high) - fixed.scale(ranges[lane].low);
        if (units < kFewestTargetUnits) return;
        make_rough(batch, lane, units);
        sure |= only(lane);
      });
      batch.space.problem.targets = fixed.values;
      batch.space.problem.median = fixed.median;
      return search(batch, sure);
    };

    LaneSet done = exact == 0 ? 0 : search_in(targets_.shared(), exact, varied & ~exact);
    while (std::popcount(varied & ~done) >= kFewestRoughLanes) {
      TargetRange hull = ranges[std::countr_zero(varied & ~done)];
      double heaviest = 0;
      for_each_lane(varied & ~done, [&](std::size_t lane) {
        hull = {std::min(hull.low, ranges[lane].low), std::max(hull.high, ranges[lane].high)};
        heaviest = std::max(heaviest, counts.total(lane));
      });
      const LaneSet more = search_in(targets_.within(hull, heaviest), 0, varied & ~done);
      done |= more;
      if (std::popcount(more) < kFewestRoughLanes) break;
    }
    return done;
  }

  void make_rough(const Batch& batch, std::size_t lane, double target_range) const {
    const LaneCounts& counts = batch.space.counts;
    batch.space.lanes[lane].shortlist.emplace(
        problem_.criterion, RoughBag{counts.total(lane), counts.error(lane), target_range});
  }

  LaneSet search(const Batch& batch, LaneSet lanes) {
    Workspace& space = batch.space;
    for_each_lane(lanes, [&](std::size_t lane) {
      space.lanes[lane].key = root_key(training_.sampler.member_seed(batch.first + lane));
    });
    space.search->run(space.counts, column_users(batch.first, lanes), space.lanes);
    LaneSet rough = 0;
    for_each_lane(lanes, [&](std::size_t lane) {
      if (space.lanes[lane].shortlist) rough |= only(lane);
    });
    space.maker.make(batch.first, lanes & ~rough, space.lanes, batch.members);
    const std::size_t offered = training_.sampler.columns_per_member() * std::popcount(lanes);
    if (rough != 0 && 2 * settle_shortlists(batch, rough) > offered) shortlists_pay_ = false;
    return lanes;
  }

  // Returns the lists' total length.
  std::size_t settle_shortlists(const Batch& batch, LaneSet lanes) {
    PerLane<std::vector<std::uint32_t>> lists;
    std::vector<std::uint32_t> listed;
    for_each_lane(lanes, [&](std::size_t lane) {
      std::optional<Shortlist>& shortlist = batch.space.lanes[lane].shortlist;
      if (shortlist) lists[lane] = shortlist->columns();
      shortlist.reset();
      // An empty list means that the bag has no split, whichever columns are tried.
      if (lists[lane].empty()) lists[lane] = training_.sampler.columns(batch.first + lane);
      listed.insert(listed.end(), lists[lane].begin(), lists[lane].end());
    });
    TreeTrainer& trainer = singles_.for_columns(listed);
    for_each_lane(lanes, [&](std::size_t lane) {
      training_.job.checkpoint();
      batch.members[lane] = trainer.train_among(batch.first + lane, lists[lane], batch.worker);
    });
    return listed.size();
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

  Training training_;
  LaneTargets targets_;
  std::span<const std::int32_t> labels_;
  std::size_t classes_;
  BlockedColumns columns_;
  SearchProblem problem_;
  PerWorker<Workspace> workspaces_;
  // Cleared once a batch keeps most of its columns, as wild weights or targets make it do.
  std::atomic<bool> shortlists_pay_ = true;
  SingleTrainers singles_;
};

}  // namespace

std::unique_ptr<Trainer> make_lane_trainer(Criterion criterion, const Training& training) {
  return std::make_unique<LaneTrainer>(criterion, training);
}

}  // namespace bagblend::detail
