#include "tree/train/search/sweep.hpp"

#include <type_traits>

namespace bagblend::detail {
namespace {

// A split whose threshold moves up.
template <class Rule>
class MovingSplit {
 public:
  MovingSplit(const Node& node, std::span<double> left, std::uint32_t count,
              const EqualRows* equal_rows)
      : node_(node),
        equal_rows_(equal_rows),
        left_(left),
        sides_{left, node.totals, weight_in(node.criterion, left), node.weight},
        criterion_(sides_),
        count_(count) {}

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
    count_ += node_.count_of(index);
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
  std::uint32_t count_;
  std::size_t moves_ = 0;
};

}  // namespace

void Sweep::run(const Node& node, std::span<const Keyed> skipped, std::span<const Keyed> sorted,
                const EqualRows* equal_rows, Candidate kind, Candidate& best) {
  with_criterion(node.criterion, node.weight, [&]<class Rule>(std::type_identity<Rule>) {
    MovingSplit<Rule> split(node, left_, left_count_, equal_rows);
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

void Sweep::offer_drawn(const Node& node, std::span<const Keyed> sorted,
                        const EqualRows* equal_rows, Candidate drawn, Candidate& best) {
  with_criterion(node.criterion, node.weight, [&]<class Rule>(std::type_identity<Rule>) {
    MovingSplit<Rule> split(node, left_, 0, equal_rows);
    for (const Keyed item : sorted) {
      if (drawn.sends_left(key_of(item), node.columns->missing_rank()))
        split.move_left(index_of(item));
    }
    if (!split.is_legal()) return;
    drawn.score = split.score(best.score);
    if (drawn.beats(best, node.seed)) best = drawn;
  });
}

void Sweep::column(const Node& node, std::span<const Keyed> sorted, std::uint32_t column,
                   Candidate& best, const EqualRows* equal_rows) {
  if (key_of(sorted.front()) == key_of(sorted.back())) return;
  std::size_t present = sorted.size();
  while (key_of(sorted[present - 1]) == node.columns->missing_rank()) --present;
  left_count_ = 0;
  left_.assign(node.totals.size(), 0);
  if (node.splitter == Splitter::random) {
    return offer_drawn(
        node, sorted, equal_rows,
        draw_split(node.seed, column, key_of(sorted[0]), key_of(sorted[present - 1])), best);
  }
  run(node, {}, sorted, equal_rows, {.column = column}, best);
  if (present == sorted.size()) return;
  left_.assign(node.totals.size(), 0);
  run(node, sorted.subspan(present), sorted.first(present), equal_rows,
      {.column = column, .missing_left = true}, best);
}

void Sweep::gaps(const Node& node, std::span<const Keyed> sorted, NodeSums left,
                 std::uint32_t left_count, Candidate kind, Candidate& best) {
  left_.assign(left.begin(), left.end());
  left_count_ = left_count;
  run(node, {}, sorted, nullptr, kind, best);
}

}  // namespace bagblend::detail
