// Chooses how pockets predict together: in float32, packed in 16 bits, or one by one.
#include "pocket/serve/pocket_ensemble.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "pocket/serve/float_pockets.hpp"
#include "pocket/serve/packed_pockets.hpp"
#include "runtime/strategy.hpp"

namespace bagblend::detail {

namespace {

// None if two members read a column differently, as those fitted on different data do.
std::optional<Axes> merge_axes(const WeightedMembers& terms) {
  std::vector<std::optional<Axis>> by_column(terms.shape.columns);
  const Axes* previous = nullptr;
  for (const Member* member : terms.members) {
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
  for (const Member* member : terms.members) {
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

bool uses_packing(const WeightedMembers& terms, const Axes& axes) {
  const std::size_t members = terms.members.size();
  const std::size_t planes = planes_for(terms.shape.classes);
  return terms.shape.classes >= 2 &&
         use_strategy(
             Strategy::packed_pockets,
             routing_nanoseconds(members, planes, pocket_of(terms.members[0]).axes().width()) >=
                 packed_nanoseconds(members, planes, axes.width()));
}

double vote_worth(const WeightedMembers& terms) {
  double worth = 1;
  terms.members[0]->leaves().emit(0, terms.signal,
                                  [&](std::size_t /*label*/, double amount) { worth = amount; });
  return worth;
}

bool only_counts_votes(const WeightedMembers& terms) {
  return vote_worth(terms) == 1 &&
         std::ranges::all_of(terms.weights, [](double weight) { return weight == 1; });
}

class PackedScorer final : public Scorer {
 public:
  PackedScorer(const WeightedMembers& terms, Axes axes, Job& job)
      : packed_(terms, std::move(axes), job), vote_worth_(vote_worth(terms)) {}

  // Whole tiles on every instruction set, and rounded points that stay in cache.
  [[nodiscard]] std::size_t block_rows() const override {
    return 40 * std::clamp<std::size_t>(384 / packed_.axes.stride(), 3, 24);
  }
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

class PackedRouter final : public Router {
 public:
  PackedRouter(const WeightedMembers& terms, Axes axes, Job& job)
      : packed_(terms, std::move(axes), job) {}

  // Whole tiles, and whole words of rows.
  [[nodiscard]] std::size_t block_rows() const override { return 10 * kRowsPerWord; }

  // Voting on every row beats picking out the wanted ones.
  void route(const Features& block, bool /*has_missing*/, const RowSets& /*wanted*/, Job& job,
             LeafSink take) const override {
    BAGBLEND_KERNEL(list_votes)(packed_, block, take, job);
  }

 private:
  PackedPockets packed_;
};

}  // namespace

std::unique_ptr<Scorer> PocketEnsemble::scorer(const WeightedMembers& terms, Job& job) const {
  const std::optional<Axes> axes = merge_axes(terms);
  std::unique_ptr<Scorer> scorer = axes && uses_packing(terms, *axes)
                                       ? std::make_unique<PackedScorer>(terms, *axes, job)
                                       : Ensemble::scorer(terms, job);
  // With more members, the narrower numbers of packed pockets repay their work on each row.
  if (axes && only_counts_votes(terms) && FloatPockets::supports(terms, *axes) &&
      use_strategy(Strategy::float_pockets, terms.members.size() <= 48)) {
    return std::make_unique<FloatScorer>(FloatPockets(terms, *axes), std::move(scorer));
  }
  return scorer;
}

std::unique_ptr<Router> PocketEnsemble::router(std::size_t rows, Job& job) const {
  // Packing a member costs about as much as routing this many rows.
  if (rows < 16) return Ensemble::router(rows, job);
  WeightedMembers all{shape(), Signal::vote, {}, std::vector<double>(size(), 1)};
  for (const MemberPtr& member : members()) all.members.push_back(member.get());
  std::optional<Axes> axes = merge_axes(all);
  if (!axes || !uses_packing(all, *axes)) return Ensemble::router(rows, job);
  return std::make_unique<PackedRouter>(all, std::move(*axes), job);
}

}  // namespace bagblend::detail
