#include "learners/pocket/jury.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

namespace bagblend::detail {

namespace {

const PocketMember& pocket_of(const Member* member) {
  return static_cast<const PocketMember&>(*member);
}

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

// None if the members are better asked one by one.
std::optional<Axes> axes_for_jury(const Ensemble& ensemble) {
  std::optional<Axes> axes = merge_axes(ensemble);
  if (!axes || ensemble.shape.classes < 2) return std::nullopt;
  const std::size_t members = ensemble.members.size();
  const std::size_t planes = planes_for(ensemble.shape.classes);
  if (routing_nanoseconds(members, planes, pocket_of(ensemble.members[0]).axes().width()) <
      jury_nanoseconds(members, planes, axes->width())) {
    return std::nullopt;
  }
  return axes;
}

// Whole tiles on every instruction set, and rounded points that stay in cache.
std::size_t block_rows_for(const Jury& jury) {
  return 40 * std::clamp<std::size_t>(384 / jury.axes.stride(), 3, 24);
}

class JuryScorer final : public Scorer {
 public:
  JuryScorer(const Ensemble& ensemble, Axes axes, Job& job)
      : jury_(ensemble, std::move(axes), job) {
    ensemble.members[0]->leaves().emit(
        0, ensemble.signal, [&](std::size_t /*label*/, double amount) { vote_worth_ = amount; });
  }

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
  double vote_worth_ = 1;
};

}  // namespace

Jury::Jury(const Ensemble& ensemble, Axes shared_axes, Job& job)
    : axes(std::move(shared_axes)),
      layout(layout_for(axes.width(), ensemble.members.size())),
      classes(ensemble.shape.classes),
      planes(planes_for(classes)),
      weights(ensemble.weights) {
  for (const Member* member : ensemble.members) members.push_back(&pocket_of(member));
  panels.assign(panel_start(groups(), 0), 0);
  std::vector<double> errors(groups());
  job.for_each(groups(), 2.0 * static_cast<double>(panels.size()),
               [&](std::size_t group, std::size_t /*worker*/) {
                 errors[group] = BAGBLEND_KERNEL(seat_group)(*this, group);
               });
  error = std::ranges::max(errors);

  // Long rows bring many doubts, and are slow to place.
  keeps_points = layout.chunks() > 1 && members.size() > kGroupSize &&
                 std::ranges::all_of(members, [&](const PocketMember* member) {
                   const Axes& own = member->axes();
                   return own.size() == axes.size() && own.columns == axes.columns &&
                          own.constant() == axes.constant();
                 });

  const bool is_plain = std::ranges::all_of(weights, [](double weight) { return weight == 1; });
  weights.resize(groups() * kGroupSize, 0);
  safe_leads.resize(groups());
  heaviest.resize(groups());
  double later = 0;
  for (std::size_t group = groups(); group-- > 0;) {
    safe_leads[group] = later;
    for (std::size_t lane = 0; lane < kGroupSize; ++lane) {
      const double size = std::abs(weights[group * kGroupSize + lane]);
      later += size;
      heaviest[group] = std::max(heaviest[group], size);
    }
  }
  // More than the rounding of 2^31 additions.
  for (double& lead : safe_leads) lead += 0x1p-20 * later;

  if (planes > 1 || is_plain) return;
  quartets.assign(weights.size() / 4 * 16 * 2, 0);
  for (std::size_t member = 0; member < weights.size(); ++member) {
    for (std::size_t votes = 0; votes < 16; ++votes) {
      quartets[(member / 4 * 16 + votes) * 2 + (votes >> member % 4 & 1U)] += weights[member];
    }
  }
}

void spread_planes(const PocketMember& member, const Axes& axes, Buffer<double>& planes) {
  const PlaneList own = member.planes();
  const std::size_t size = member.axes().size();
  const double share = axes.constant() == 0 ? 0 : member.axes().constant() / axes.constant();
  planes.assign(own.count * axes.stride(), 0);
  for (std::size_t plane = 0; plane < own.count; ++plane) {
    double* spread = &planes[plane * axes.stride()];
    for (std::size_t index = 0, at = 0; index < size; ++index) {
      while (axes.columns[at] != member.axes().columns[index]) ++at;
      spread[at] += own[plane][index];
    }
    spread[axes.size()] = own[plane][size] * share;
  }
}

std::unique_ptr<Scorer> PocketMember::compile(const Ensemble& ensemble, Job& job) const {
  std::optional<Axes> axes = axes_for_jury(ensemble);
  if (!axes) return Member::compile(ensemble, job);
  return std::make_unique<JuryScorer>(ensemble, std::move(*axes), job);
}

bool PocketMember::vote_together(std::span<const MemberPtr> members, const Features& features,
                                 Job& job, VoteSink sink) const {
  // Seating a member costs about as much as routing this many rows.
  if (features.rows() < 16) return false;
  Ensemble ensemble{shape_, Signal::vote, {}, std::vector<double>(members.size(), 1)};
  for (const MemberPtr& member : members) ensemble.members.push_back(member.get());
  std::optional<Axes> axes = axes_for_jury(ensemble);
  if (!axes) return false;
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
