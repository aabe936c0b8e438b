#include "tree/train/search/sweep.hpp"

#include <algorithm>
#include <type_traits>

namespace bagblend::detail {
namespace {

// A split whose threshold moves up.
template <class Rule>
class MovingSplit {
 public:
  MovingSplit(const Node& node, std::span<double> left, const EqualRows* equal_rows)
      : node_(node),
        equal_rows_(equal_rows),
        left_(left),
        sides_{left, node.totals, weight_in(node.criterion, left), node.weight},
        criterion_(sides_) {}

  [[gnu::always_inline]] void move_left(std::uint32_t index) {
    if (++moves_ % kRowsPerCheckpoint == 0) node_.job->checkpoint();
    if (index == EqualRows::kIndex) [[unlikely]] {
      for (std::size_t sum = 0; sum < left_.size(); ++sum) add(sum, equal_rows_->sums[sum]);
      sides_.left_weight += weight_in(node_.criterion, equal_rows_->sums);
      count_ += equal_rows_->count;
      return;
    }
    node_.for_each_term(index, [this](std::size_t sum, double term) { add(sum, term); });
    sides_.left_weight += node_.weights[index];
    count_ += node_.sample.counts[index];
  }
  [[nodiscard]] bool is_legal() const { return node_.allows(sides_, count_); }
  [[nodiscard]] double score(double cutoff) const { return criterion_.score(sides_, cutoff); }

 private:
  void add(std::size_t sum, double term) {
    criterion_.move_left(sides_, sum, term);
    left_[sum] += term;
  }

  const Node& node_;
  const EqualRows* equal_rows_;
  std::span<double> left_;
  SplitSides sides_;
  Rule criterion_;
  std::uint32_t count_ = 0;
  std::size_t moves_ = 0;
};

}  // namespace

void Sweep::run(const Node& node, std::span<const Keyed> skipped, std::span<const Keyed> sorted,
                const EqualRows* equal_rows, Candidate kind, Candidate& best) {
  with_criterion(node.criterion, node.weight, [&]<class Rule>(std::type_identity<Rule>) {
    MovingSplit<Rule> split(node, left_, equal_rows);
    for (const Keyed item : skipped) split.move_left(index_of(item));
    for (std::size_t place = 0; place + 1 < sorted.size(); ++place) {
      split.move_left(index_of(sorted[place]));
      kind.position = key_of(sorted[place]);
      if (kind.position == key_of(sorted[place + 1]) || !split.is_legal()) continue;
      kind.score = split.score(best.score);
      if (kind.beats(best, node.seed)) best = kind;
    }
  });
}

void Sweep::column(const Node& node, std::span<const Keyed> sorted, std::uint32_t column,
                   Candidate& best, const EqualRows* equal_rows) {
  if (key_of(sorted.front()) == key_of(sorted.back())) return;
  left_.assign(node.totals.size(), 0);
  run(node, {}, sorted, equal_rows, {.column = column}, best);

  const std::uint32_t missing = node.columns->missing_rank();
  if (key_of(sorted.back()) != missing) return;
  const std::size_t present = std::ranges::lower_bound(sorted, keyed(missing, 0)) - sorted.begin();
  left_.assign(node.totals.size(), 0);
  run(node, sorted.subspan(present), sorted.first(present), equal_rows,
      {.column = column, .missing_left = true}, best);
}

void Sweep::gaps(const Node& node, std::span<const Keyed> sorted, NodeSums left, Candidate kind,
                 Candidate& best) {
  left_.assign(left.begin(), left.end());
  run(node, {}, sorted, nullptr, kind, best);
}

}  // namespace bagblend::detail
