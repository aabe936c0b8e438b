// Chooses how pockets predict together: in float32, packed in 16 bits, or one by one.
#include <algorithm>
#include <optional>
#include <utility>

#include "pocket/serve/float_pockets.hpp"
#include "pocket/serve/packed_pockets.hpp"
#include "runtime/strategy.hpp"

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
double packed_nanoseconds(std::size_t members, std::size_t planes, std::size_t width) {
  const auto vectors = static_cast<double>(divide_up(members, 16) * planes);
  return 8 + 0.2 * static_cast<double>(width) + vectors * (1 + 0.1 * static_cast<double>(width));
}

double routing_nanoseconds(std::size_t members, std::size_t planes, std::size_t width) {
  return static_cast<double>(members * (planes + 1)) * (2 + 0.07 * static_cast<double>(width));
}

bool uses_packing(const Ensemble& ensemble, const Axes& axes) {
  const std::size_t members = ensemble.members.size();
  const std::size_t planes = planes_for(ensemble.shape.classes);
  return ensemble.shape.classes >= 2 &&
         use_strategy(
             Strategy::packed_pockets,
             routing_nanoseconds(members, planes, pocket_of(ensemble.members[0]).axes().width()) >=
                 packed_nanoseconds(members, planes, axes.width()));
}

double vote_worth(const Ensemble& ensemble) {
  double worth = 1;
  ensemble.members[0]->leaves().emit(0, ensemble.signal,
                                     [&](std::size_t /*label*/, double amount) { worth = amount; });
  return worth;
}

bool only_counts_votes(const Ensemble& ensemble) {
  return vote_worth(ensemble) == 1 &&
         std::ranges::all_of(ensemble.weights, [](double weight) { return weight == 1; });
}

// Whole tiles on every instruction set, and rounded points that stay in cache.
std::size_t block_rows_for(const PackedPockets& packed) {
  return 40 * std::clamp<std::size_t>(384 / packed.axes.stride(), 3, 24);
}

class PackedScorer final : public Scorer {
 public:
  PackedScorer(const Ensemble& ensemble, Axes axes, Job& job)
      : packed_(ensemble, std::move(axes), job), vote_worth_(vote_worth(ensemble)) {}

  [[nodiscard]] std::size_t block_rows() const override { return block_rows_for(packed_); }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return packed_nanoseconds(packed_.members.size(), packed_.planes, packed_.axes.width());
  }

  void sum(const Features& block, bool /*has_missing*/, Need need, double* sums,
           Job& job) const override {
    BAGBLEND_KERNEL(sum_votes)(packed_, block, need, sums, job);
    if (vote_worth_ == 1) return;
    for (double& total : std::span(sums, block.rows() * packed_.classes)) total *= vote_worth_;
  }

 private:
  PackedPockets packed_;
  double vote_worth_;
};

class FloatScorer final : public Scorer {
 public:
  FloatScorer(FloatPockets pockets, std::unique_ptr<Scorer> for_few_rows)
      : pockets_(std::move(pockets)), for_few_rows_(std::move(for_few_rows)) {}

  // Whole tiles, which are still in cache after their check for NaN.
  [[nodiscard]] std::size_t block_rows() const override {
    return 64 * std::clamp<std::size_t>(1024 / pockets_.slopes.size(), 1, 16);
  }
  [[nodiscard]] double nanoseconds_per_row() const override {
    return 0.01 * static_cast<double>(pockets_.slopes.size() * (8 + pockets_.members.size()));
  }

  void sum(const Features& block, bool has_missing, Need need, double* sums,
           Job& job) const override {
    if (block.rows() < 32) {
      for_few_rows_->sum(block, has_missing, need, sums, job);
    } else {
      BAGBLEND_KERNEL(count_votes)(pockets_, block, sums);
    }
  }

 private:
  FloatPockets pockets_;
  // A tile costs the same however few of its lanes hold rows.
  std::unique_ptr<Scorer> for_few_rows_;
};

}  // namespace

std::unique_ptr<Scorer> PocketMember::compile(const Ensemble& ensemble, Job& job) const {
  const std::optional<Axes> axes = merge_axes(ensemble);
  std::unique_ptr<Scorer> scorer = axes && uses_packing(ensemble, *axes)
                                       ? std::make_unique<PackedScorer>(ensemble, *axes, job)
                                       : Member::compile(ensemble, job);
  // With more members, the narrower numbers of packed pockets repay their work on each row.
  if (axes && only_counts_votes(ensemble) && FloatPockets::supports(ensemble, *axes) &&
      use_strategy(Strategy::float_pockets, ensemble.members.size() <= 48)) {
    return std::make_unique<FloatScorer>(FloatPockets(ensemble, *axes), std::move(scorer));
  }
  return scorer;
}

bool PocketMember::vote_together(std::span<const MemberPtr> members, const Features& features,
                                 Job& job, VoteSink sink) const {
  // Packing a member costs about as much as routing this many rows.
  if (features.rows() < 16) return false;
  Ensemble ensemble{shape_, Signal::vote, {}, std::vector<double>(members.size(), 1)};
  for (const MemberPtr& member : members) ensemble.members.push_back(member.get());
  std::optional<Axes> axes = merge_axes(ensemble);
  if (!axes || !uses_packing(ensemble, *axes)) return false;
  const PackedPockets packed(ensemble, std::move(*axes), job);
  const double row_cost = packed_nanoseconds(members.size(), packed.planes, packed.axes.width()) +
                          static_cast<double>(members.size());
  job.for_each_block(
      features.rows(), block_rows_for(packed), row_cost * static_cast<double>(features.rows()),
      [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
        BAGBLEND_KERNEL(list_votes)(packed, features.slice(first, count), first, sink, job);
      });
  return true;
}

}  // namespace bagblend::detail
