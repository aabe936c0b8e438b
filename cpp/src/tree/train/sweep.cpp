#include "tree/train/sweep.hpp"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace bagblend::detail {
namespace {

// Rounds twice, but is far quicker than the cast. Not for negative values.
double roughly(Wide value) {
  constexpr std::int64_t kLowBits = (std::int64_t{1} << 62U) - 1;
  return static_cast<double>(static_cast<std::int64_t>(value >> 62U)) * 0x1p62 +
         static_cast<double>(static_cast<std::int64_t>(value & kLowBits));
}

// Each kind of Sides starts from a left side, moves weight across with add(), and gives the exact
// score. Where that is slow, score(bar) may return anything less if it is less than `bar`.

class TargetSides {
 public:
  TargetSides(const Node& node, std::span<const double> left)
      : node_(node), weight_(left[0]), sum_(left[1]) {}

  void add(double moved, double amount) {
    weight_ += moved;
    sum_ += amount;
  }
  [[nodiscard]] double score(double /*bar*/) const {
    return squared_error_score(sum_, weight_, node_.totals[1] - sum_, node_.weight - weight_);
  }

 private:
  const Node& node_;
  double weight_;
  double sum_;
};

class ClassSides {
 public:
  ClassSides(const Node& node, std::span<double> left)
      : node_(node), left_(left), weight_(std::accumulate(left.begin(), left.end(), 0.0)) {}

  void add(std::size_t slot, double moved) {
    left_[slot] += moved;
    weight_ += moved;
  }

 protected:
  const Node& node_;
  std::span<double> left_;
  double weight_;
};

// `Square` holds the square of the node's weight.
template <class Square>
class GiniSides : ClassSides {
 public:
  GiniSides(const Node& node, std::span<double> left) : ClassSides(node, left) {
    for (std::size_t slot = 0; slot < left.size(); ++slot) {
      const double right = node.totals[slot] - left[slot];
      left_squares_ += product(left[slot], left[slot]);
      right_squares_ += product(right, right);
    }
  }

  void add(std::size_t slot, double moved) {
    left_squares_ += product(moved, 2 * left_[slot] + moved);
    right_squares_ -= product(moved, 2 * (node_.totals[slot] - left_[slot]) - moved);
    ClassSides::add(slot, moved);
  }
  [[nodiscard]] double score(double bar) const {
    const double right = node_.weight - weight_;
    if constexpr (std::is_same_v<Square, Wide>) {
      const double rough =
          gini_score(roughly(left_squares_), weight_, roughly(right_squares_), right);
      if (rough * (1 + 1e-14) < bar) return rough;
    }
    return gini_score(static_cast<double>(left_squares_), weight_,
                      static_cast<double>(right_squares_), right);
  }

 private:
  static Square product(double first, double second) {
    return Square{static_cast<std::int64_t>(first)} * static_cast<std::int64_t>(second);
  }

  Square left_squares_ = 0;
  Square right_squares_ = 0;
};

class EntropySides : ClassSides {
 public:
  EntropySides(const Node& node, std::span<double> left, std::vector<Wide>& terms)
      : ClassSides(node, left), terms_(terms) {
    terms.assign(left.size(), 0);
    for (std::size_t slot = 0; slot < left.size(); ++slot) refresh(slot);
  }

  void add(std::size_t slot, double moved) {
    ClassSides::add(slot, moved);
    refresh(slot);
  }
  [[nodiscard]] double score(double bar) const {
    const Wide entropy = entropy_term(weight_) + entropy_term(node_.weight - weight_) - sum_;
    const double rough = -roughly(entropy) * kEntropyUnit;
    if (entropy > 0 && rough * (1 - 1e-14) < bar) return rough;
    return entropy_score(sum_, weight_, node_.weight - weight_);
  }

 private:
  void refresh(std::size_t slot) {
    sum_ -= terms_[slot];
    terms_[slot] = entropy_term(left_[slot]) + entropy_term(node_.totals[slot] - left_[slot]);
    sum_ += terms_[slot];
  }

  std::vector<Wide>& terms_;
  Wide sum_ = 0;
};

// The right side's classes are compared anew only when its largest falls below a bound on the rest.
class ErrorSides : ClassSides {
 public:
  ErrorSides(const Node& node, std::span<double> left)
      : ClassSides(node, left), most_left_(std::ranges::max(left)) {
    find_leader();
  }

  void add(std::size_t slot, double moved) {
    ClassSides::add(slot, moved);
    most_left_ = std::max(most_left_, left_[slot]);
    if (right(leader_) < runner_up_) find_leader();
  }
  [[nodiscard]] double score(double /*bar*/) const { return most_left_ + right(leader_); }

 private:
  [[nodiscard]] double right(std::size_t slot) const { return node_.totals[slot] - left_[slot]; }

  void find_leader() {
    leader_ = 0;
    runner_up_ = 0;
    double most = right(0);
    for (std::size_t slot = 1; slot < left_.size(); ++slot) {
      runner_up_ = std::max(runner_up_, std::min(most, right(slot)));
      if (right(slot) <= most) continue;
      most = right(slot);
      leader_ = slot;
    }
  }

  double most_left_;
  std::size_t leader_ = 0;
  double runner_up_ = 0;
};

void check_now_and_then(const Node& node, std::size_t place) {
  if (place % kRowsPerCheckpoint == kRowsPerCheckpoint - 1) node.job->checkpoint();
}

// Moves a row or the block to the left, and returns its count.
template <class Sides>
[[gnu::always_inline]] inline std::uint32_t move_left(const Node& node, const Block* block,
                                                      std::uint32_t index, Sides& sides) {
  constexpr bool kRegression = std::is_same_v<Sides, TargetSides>;
  if (index != Block::kIndex) [[likely]] {
    if constexpr (kRegression) {
      sides.add(node.weights[index], node.amounts[index]);
    } else {
      sides.add(node.slots[index], node.weights[index]);
    }
    return node.samples.counts[index];
  }
  if constexpr (kRegression) {
    sides.add(block->sums[0], block->sums[1]);
  } else {
    for (std::size_t slot = 0; slot < block->sums.size(); ++slot)
      sides.add(slot, block->sums[slot]);
  }
  return block->count;
}

// `count` rows are on the left already.
template <class Sides>
void offer_gaps(const Node& node, Sides sides, std::span<const Keyed> sorted, const Block* block,
                std::uint32_t count, Candidate candidate, Candidate& best) {
  for (std::size_t place = 0; place + 1 < sorted.size(); ++place) {
    check_now_and_then(node, place);
    count += move_left(node, block, index_of(sorted[place]), sides);
    if (node.count - count < node.min_leaf) return;
    candidate.position = key_of(sorted[place]);
    if (candidate.position == key_of(sorted[place + 1]) || count < node.min_leaf) continue;
    candidate.score = sides.score(best.score);
    if (candidate.beats(best, node.key)) best = candidate;
  }
}

}  // namespace

double split_score(const Node& node, std::span<const double> left) {
  if (node.is_regression()) return TargetSides(node, left).score(0);
  return class_score(node.criterion, left, node.totals);
}

template <class Use>
void Sweep::with_sides(const Node& node, const Use& use) {
  switch (node.criterion) {
    case Criterion::squared_error:
      return use(TargetSides(node, left_));
    case Criterion::gini:
      if (node.weight <= kMaxCount) return use(GiniSides<std::int64_t>(node, left_));
      return use(GiniSides<Wide>(node, left_));
    case Criterion::entropy:
      return use(EntropySides(node, left_, class_terms_));
    default:
      return use(ErrorSides(node, left_));
  }
}

void Sweep::gaps(const Node& node, std::span<const Keyed> sorted, std::span<const double> left,
                 Candidate kind, Candidate& best) {
  left_.assign(left.begin(), left.end());
  // Real weights do not tell the count, and come here only if min_leaf is 1.
  double count = 0;
  if (!node.has_real_weights) {
    count = node.is_regression() ? left[0] : std::accumulate(left.begin(), left.end(), 0.0);
  }
  with_sides(node, [&](auto sides) {
    offer_gaps(node, sides, sorted, nullptr, static_cast<std::uint32_t>(count), kind, best);
  });
}

void Sweep::column(const Node& node, std::span<const Keyed> sorted, std::uint32_t column,
                   std::uint32_t missing_rank, Candidate& best, const Block* block) {
  const auto offer = [&](std::size_t gaps_within) {
    left_.assign(node.totals.size(), 0);
    with_sides(node, [&](auto sides) {
      std::uint32_t count = 0;
      for (std::size_t place = gaps_within; place < sorted.size(); ++place) {
        check_now_and_then(node, place);
        count += move_left(node, block, index_of(sorted[place]), sides);
      }
      const Candidate kind{.column = column, .missing_left = count > 0};
      offer_gaps(node, sides, sorted.first(gaps_within), block, count, kind, best);
    });
  };
  if (key_of(sorted.front()) == key_of(sorted.back())) return;
  offer(sorted.size());
  if (key_of(sorted.back()) == missing_rank) {
    offer(std::lower_bound(sorted.begin(), sorted.end(), keyed(missing_rank, 0)) - sorted.begin());
  }
}

}  // namespace bagblend::detail
