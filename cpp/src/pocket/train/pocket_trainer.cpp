#include "pocket/train/pocket_trainer.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "pocket/model/pocket_member.hpp"
#include "pocket/train/candidate_pruner.hpp"

namespace bagblend::detail {

namespace {

// Bounds the log of planes at about 16 MB.
std::size_t updates_per_batch(std::size_t columns) {
  return std::clamp<std::size_t>((std::size_t{1} << 20U) / columns, 4, 1024);
}

class PocketTrainer final : public Trainer {
 public:
  PocketTrainer(const Training& training, const Pocket& options)
      : training_(training),
        max_updates_(options.max_updates),
        batch_updates_(
            std::min(max_updates_, updates_per_batch(training.sampler.columns_per_member()))),
        axes_(std::make_shared<const Axes>(
            fit_axes(training, options.standardize, options.fit_intercept))),
        shares_points_(training.sampler.uses_all_columns() &&
                       training.members * training.sampler.typical_size() >=
                           training.features.rows()),
        workspaces_(training.job) {
    if (shares_points_) points_.fill(training_, *axes_, {});
  }

  [[nodiscard]] double nanoseconds_per_member() const override {
    const auto rows = static_cast<double>(training_.sampler.typical_size());
    const auto columns = static_cast<double>(training_.sampler.columns_per_member());
    return (static_cast<double>(max_updates_) + 20) * (100 + (rows + 500) * (columns + 8) / 1000);
  }

  void train(std::size_t first, std::span<MemberPtr> members, std::size_t worker) override {
    for (MemberPtr& member : members) member = train_one(first++, worker);
  }

 private:
  struct Workspace {
    Workspace(std::size_t classes, const Axes& axes, std::size_t updates)
        : batch(classes, axes, updates) {}

    Tally tally;
    PointTable points;
    Sample sample;
    UpdateBatch batch;
    CandidatePruner pruner;
  };

  MemberPtr train_one(std::size_t member, std::size_t worker) {
    const Sampler& sampler = training_.sampler;
    auto axes = sampler.uses_all_columns()
                    ? axes_
                    : std::make_shared<const Axes>(axes_->select(sampler.columns(member)));
    auto& [tally, points, sample, batch, pruner] =
        workspaces_.get(worker, training_.shape.classes, *axes, batch_updates_);
    sampler.tally(member, tally);
    const auto label_of = [&](std::uint32_t row) { return training_.labels[row]; };
    if (std::ranges::adjacent_find(tally.rows, std::not_equal_to{}, label_of) == tally.rows.end()) {
      return constant_member(*axes, static_cast<std::size_t>(label_of(tally.rows[0])));
    }
    if (!shares_points_) points.fill(training_, *axes, tally.rows);
    sample.training = &training_;
    sample.axes = axes.get();
    sample.points = shares_points_ ? &points_ : &points;
    sample.assign(tally, !shares_points_);

    WalkRandom random(sampler.member_seed(member));
    batch.reset();
    pruner.start(sample, batch);
    for (std::size_t left = max_updates_; left > 0;) {
      if (BAGBLEND_KERNEL(walk)(sample, random, std::min(left, batch_updates_), batch)) {
        // Every earlier candidate had a mistake to correct.
        pruner.keep(sample, batch, batch.updates);
        break;
      }
      pruner.keep_best(sample, batch);
      left -= batch.updates;
      batch.continue_from_end();
    }
    return std::make_shared<PocketMember>(training_.shape, std::move(axes), pruner.pocket());
  }

  // An intercept alone, even where none was asked for: nothing else always gives one class.
  [[nodiscard]] MemberPtr constant_member(const Axes& axes, std::size_t label) const {
    const std::size_t count = planes_for(training_.shape.classes);
    Buffer<double> planes(count * axes.stride(), 0);
    if (label > 0) planes[(count == 1 ? 0 : label) * axes.stride() + axes.size()] = 1;
    return std::make_shared<PocketMember>(
        training_.shape, std::make_shared<const Axes>(axes.list(), 1), std::move(planes));
  }

  Training training_;
  std::size_t max_updates_;
  std::size_t batch_updates_;
  std::shared_ptr<const Axes> axes_;
  // Whether all rows are rounded once, or each member rounds its own.
  bool shares_points_;
  PointTable points_;
  PerWorker<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Trainer> make_pocket_trainer(const Training& training, const Pocket& options) {
  require(training.shape.classes > 0,
          "a pocket only classifies, but the data has targets. Give it labels, or use a stump or "
          "a tree.");
  return std::make_unique<PocketTrainer>(training, options);
}

}  // namespace bagblend::detail
