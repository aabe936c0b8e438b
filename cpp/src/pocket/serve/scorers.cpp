// Chooses how an ensemble of pockets is asked: by a sketch, by a jury, or one by one.
#include <algorithm>
#include <optional>
#include <utility>

#include "pocket/serve/jury.hpp"
#include "pocket/serve/sketch.hpp"

namespace bagblend::detail {

namespace {

// None if two members read a column differently, as those fitted on different data do.
std::optional<Axes> merge_axes(const Ensemble& ensemble) {
  std::vector<std::optional<Axis>> by_column(ensemble.shape.columns);
  const Axes* previous = nullptr;
  for (const Member* member : ensemble.members) {
    const Axes& axes = pocket_of(member).axes();
    if (std::exchange(previous, &axes) == &axes) continue;
    for (const Axis& axis : axes.list()) {
      if (by_column[axis.column].value_or(axis) != axis) return std::nullopt;
      by_column[axis.column] = axis;
    }
  }
  std::vector<Axis> merged;
  for (const std::optional<Axis>& axis : by_column) {
    if (axis) merged.push_back(*axis);
  }
  // A member that knows one class has a constant of its own; spread_planes makes up for it.
  double constant = 0;
  for (const Member* member : ensemble.members) {
    constant = std::max(constant, pocket_of(member).axes().constant());
  }
  return Axes(merged, constant);
}

// Rough, and the same on every CPU: the method decides the order in which weights add up.
double jury_nanoseconds(std::size_t members, std::size_t planes, std::size_t width) {
  const auto vectors = static_cast<double>(divide_up(members, 16) * planes);
  return 8 + 0.2 * static_cast<double>(width) + vectors * (1 + 0.1 * static_cast<double>(width));
}

double routing_nanoseconds(std::size_t members, std::size_t planes, std::size_t width) {
  return static_cast<double>(members * (planes + 1)) * (2 + 0.07 * static_cast<double>(width));
}

bool is_worth_a_jury(const Ensemble& ensemble, const Axes& axes) {
  const std::size_t members = ensemble.members.size();
  const std::size_t planes = planes_for(ensemble.shape.classes);
  return ensemble.shape.classes >= 2 &&
         routing_nanoseconds(members, planes, pocket_of(ensemble.members[0]).axes().width()) >=
             jury_nanoseconds(members, planes, axes.width());
}

double vote_worth(const Ensemble& ensemble) {
  double worth = 1;
  ensemble.members[0]->leaves().emit(0, ensemble.signal,
                                     [&](std::size_t /*label*/, double amount) { worth = amount; });
  return worth;
}

// A sketch only counts, so no weight can add up in another order. With more members, the jury's
// narrower numbers repay its work on each row.
bool is_worth_a_sketch(const Ensemble& ensemble) {
  return ensemble.members.size() <= 48 && vote_worth(ensemble) == 1 &&
         std::ranges::all_of(ensemble.weights, [](double weight) { return weight == 1; });
}

// Whole tiles on every instruction set, and rounded points that stay in cache.
std::size_t block_rows_for(const Jury& jury) {
  return 40 * std::clamp<std::size_t>(384 / jury.axes.stride(), 3, 24);
}

class JuryScorer final : public Scorer {
 public:
  JuryScorer(const Ensemble& ensemble, Axes axes, Job& job)
      : jury_(ensemble, std::move(axes), job), vote_worth_(vote_worth(ensemble)) {}

  [[nodiscard]] std::size_t block_rows() const override { return block_rows_for(jury_); }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return jury_nanoseconds(jury_.members.size(), jury_.planes, jury_.axes.width());
  }

  void sum(const Features& block, bool /*has_missing*/, Need need, double* sums,
           Job& job) const override {
    BAGBLEND_KERNEL(sum_votes)(jury_, block, need, sums, job);
    if (vote_worth_ == 1) return;
    for (double& total : std::span(sums, block.rows() * jury_.classes)) total *= vote_worth_;
  }

 private:
  Jury jury_;
  double vote_worth_;
};

class SketchScorer final : public Scorer {
 public:
  SketchScorer(Sketch sketch, std::unique_ptr<Scorer> for_few_rows)
      : sketch_(std::move(sketch)), for_few_rows_(std::move(for_few_rows)) {}

  // Whole tiles, which are still in cache after their check for NaN.
  [[nodiscard]] std::size_t block_rows() const override {
    return 64 * std::clamp<std::size_t>(1024 / sketch_.slopes.size(), 1, 16);
  }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 0.01 * static_cast<double>(sketch_.slopes.size() * (8 + sketch_.members.size()));
  }

  void sum(const Features& block, bool has_missing, Need need, double* sums,
           Job& job) const override {
    if (block.rows() < 32) {
      for_few_rows_->sum(block, has_missing, need, sums, job);
    } else {
      BAGBLEND_KERNEL(count_votes)(sketch_, block, sums);
    }
  }

 private:
  Sketch sketch_;
  // A tile costs the same however few of its lanes hold rows.
  std::unique_ptr<Scorer> for_few_rows_;
};

}  // namespace

std::unique_ptr<Scorer> PocketMember::compile(const Ensemble& ensemble, Job& job) const {
  const std::optional<Axes> axes = merge_axes(ensemble);
  std::unique_ptr<Scorer> scorer = axes && is_worth_a_jury(ensemble, *axes)
                                       ? std::make_unique<JuryScorer>(ensemble, *axes, job)
                                       : Member::compile(ensemble, job);
  if (!axes || !is_worth_a_sketch(ensemble)) return scorer;
  std::optional<Sketch> sketch = Sketch::of(ensemble, *axes);
  if (!sketch) return scorer;
  return std::make_unique<SketchScorer>(std::move(*sketch), std::move(scorer));
}

bool PocketMember::vote_together(std::span<const MemberPtr> members, const Features& features,
                                 Job& job, VoteSink sink) const {
  // Seating a member costs about as much as routing this many rows.
  if (features.rows() < 16) return false;
  Ensemble ensemble{shape_, Signal::vote, {}, std::vector<double>(members.size(), 1)};
  for (const MemberPtr& member : members) ensemble.members.push_back(member.get());
  std::optional<Axes> axes = merge_axes(ensemble);
  if (!axes || !is_worth_a_jury(ensemble, *axes)) return false;
  const Jury jury(ensemble, std::move(*axes), job);
  const double row_cost = jury_nanoseconds(members.size(), jury.planes, jury.axes.width()) +
                          static_cast<double>(members.size());
  job.for_each_block(
      features.rows(), block_rows_for(jury), row_cost * static_cast<double>(features.rows()),
      [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
        BAGBLEND_KERNEL(list_votes)(jury, features.slice(first, count), first, sink, job);
      });
  return true;
}

}  // namespace bagblend::detail
