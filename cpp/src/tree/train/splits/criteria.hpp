// The split criteria. Each is a class that scores a split from the sums of its two sides, and
// higher is better.
//
// To add one: name it in bagblend/criterion.hpp and criteria.cpp, write its class here, and list
// the class in with_criterion. The general search then serves it, and the fast ones decline it.
//
// Every sum is exact: a whole number of at most 2^53, held in a double (real weights and targets
// are put in fixed point first). So a score depends on which rows go left, never on the order in
// which they were added. Each formula ends in one rounding, so equally good splits compare equal
// for as long as its products are exact, and mirror images always do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>

#include "bagblend/criterion.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/portable_math.hpp"

namespace bagblend::detail {

__extension__ using Wide = __int128;

constexpr bool is_regression(Criterion criterion) {
  return criterion == Criterion::squared_error || criterion == Criterion::poisson ||
         criterion == Criterion::friedman_mse;
}

// Resolves `automatic` and synonyms, and refuses a criterion that does not suit the task. `classes`
// is 0 for regression.
Criterion resolve_criterion(Criterion criterion, std::size_t classes);

// The sums of a set of rows are its weight in each class; in regression, its weight and then its
// sum of weight × target.
using NodeSums = std::span<const double>;

inline double weight_in(Criterion criterion, NodeSums sums) {
  return is_regression(criterion) ? sums[0] : std::accumulate(sums.begin(), sums.end(), 0.0);
}

// The two sides of a split.
struct SplitSides {
  NodeSums left;
  NodeSums totals;
  double left_weight;
  double weight;

  [[nodiscard]] double right(std::size_t index) const { return totals[index] - left[index]; }
  [[nodiscard]] double right_weight() const { return weight - left_weight; }
};

// What a criterion's class offers, beside these defaults:
//   score(sides, cutoff)          If it is below `cutoff`, any number below `cutoff` will do.
//   unsplit_score(totals, weight) The score of a split that gains nothing.
struct StatelessCriterion {
  explicit StatelessCriterion(const SplitSides& /*sides*/) {}
  // Called just before `moved` joins the left side's sum number `index`. A criterion whose score
  // would take a pass over the classes keeps running totals here.
  void move_left(const SplitSides& /*sides*/, std::size_t /*index*/, double /*moved*/) {}
};

// Rounds twice, but is far quicker than the cast. Not for negative values.
inline double roughly(Wide value) {
  constexpr std::int64_t kLowBits = (std::int64_t{1} << 62U) - 1;
  return static_cast<double>(static_cast<std::int64_t>(value >> 62U)) * 0x1p62 +
         static_cast<double>(static_cast<std::int64_t>(value & kLowBits));
}

// Σ L²/left + Σ R²/right, over the class weights L and R. `Square` holds the square of the weight.
template <class Square>
class Gini {
 public:
  explicit Gini(const SplitSides& sides) {
    for (std::size_t label = 0; label < sides.totals.size(); ++label) {
      left_squares_ += product(sides.left[label], sides.left[label]);
      right_squares_ += product(sides.right(label), sides.right(label));
    }
  }
  void move_left(const SplitSides& sides, std::size_t label, double moved) {
    left_squares_ += product(moved, 2 * sides.left[label] + moved);
    right_squares_ -= product(moved, 2 * sides.right(label) - moved);
  }
  [[nodiscard]] double score(const SplitSides& sides, [[maybe_unused]] double cutoff) const {
    const auto formula = [left = sides.left_weight, right = sides.right_weight()](
                             double left_squares, double right_squares) {
      return (left_squares * right + right_squares * left) / (left * right);
    };
    if constexpr (std::is_same_v<Square, Wide>) {
      const double rough = formula(roughly(left_squares_), roughly(right_squares_));
      if (rough * (1 + 1e-14) < cutoff) return rough;
    }
    return formula(static_cast<double>(left_squares_), static_cast<double>(right_squares_));
  }
  static double unsplit_score(NodeSums totals, double weight) {
    Square squares = 0;
    for (const double total : totals) squares += product(total, total);
    return static_cast<double>(squares) / weight;
  }

 private:
  static Square product(double first, double second) {
    return Square{static_cast<std::int64_t>(first)} * static_cast<std::int64_t>(second);
  }

  Square left_squares_ = 0;
  Square right_squares_ = 0;
};

// weight × ln(weight) in units of kEntropyUnit; 0 for 0.
Wide entropy_term(double weight);
inline constexpr double kEntropyUnit = 0x1p-48;

// Σ L ln(L/left) + Σ R ln(R/right).
class Entropy {
 public:
  explicit Entropy(const SplitSides& sides) {
    for (std::size_t label = 0; label < sides.totals.size(); ++label) {
      class_terms_ += terms(sides.left[label], sides.right(label));
    }
  }
  void move_left(const SplitSides& sides, std::size_t label, double moved) {
    const double left = sides.left[label];
    const double right = sides.right(label);
    class_terms_ += terms(left + moved, right - moved) - terms(left, right);
  }
  [[nodiscard]] double score(const SplitSides& sides, double cutoff) const {
    const Wide entropy = terms(sides.left_weight, sides.right_weight()) - class_terms_;
    const double rough = -roughly(entropy) * kEntropyUnit;
    if (entropy > 0 && rough * (1 - 1e-14) < cutoff) return rough;
    return static_cast<double>(-entropy) * kEntropyUnit;
  }
  static double unsplit_score(NodeSums totals, double weight) {
    Wide sum = -entropy_term(weight);
    for (const double total : totals) sum += entropy_term(total);
    return static_cast<double>(sum) * kEntropyUnit;
  }

 private:
  static Wide terms(double left, double right) { return entropy_term(left) + entropy_term(right); }

  Wide class_terms_ = 0;
};

// max L + max R: the weight that is classified correctly.
struct Misclassification : StatelessCriterion {
  using StatelessCriterion::StatelessCriterion;

  static double score(const SplitSides& sides, double /*cutoff*/) {
    double most_right = 0;
    for (std::size_t label = 0; label < sides.totals.size(); ++label) {
      most_right = std::max(most_right, sides.right(label));
    }
    return std::ranges::max(sides.left) + most_right;
  }
  static double unsplit_score(NodeSums totals, double /*weight*/) {
    return std::ranges::max(totals);
  }
};

// The decrease in squared error, times the node's weight.
struct SquaredError : StatelessCriterion {
  using StatelessCriterion::StatelessCriterion;

  static double score(const SplitSides& sides, double /*cutoff*/) {
    const double left = sides.left_weight;
    const double right = sides.right_weight();
    const double contrast = sides.left[1] * right - sides.right(1) * left;
    return contrast * contrast / (left * right);
  }
  static double unsplit_score(NodeSums /*totals*/, double /*weight*/) { return 0; }
};

// The decrease in half the deviance: Σ s ln(s / e) over the two sides, where s is a side's sum of
// targets and e is its share of the node's by weight. Its targets are not centred.
struct Poisson : StatelessCriterion {
  using StatelessCriterion::StatelessCriterion;

  static double score(const SplitSides& sides, double cutoff) {
    // An estimate of 0 would give any later event an infinite loss.
    if (sides.left[1] == 0 || sides.right(1) == 0) return -HUGE_VAL;
    const double mean = sides.totals[1] / sides.weight;
    const auto sum_with = [&](const auto& log_ratio) {
      return sides.left[1] * log_ratio(sides.left[1], mean * sides.left_weight) +
             sides.right(1) * log_ratio(sides.right(1), mean * sides.right_weight());
    };
    // ln x ≤ (x - 1)(x + 5) / (4x + 2), which spares most splits the logarithms.
    const double bound =
        sum_with([](double s, double e) { return (s - e) * (s + 5 * e) / (e * (4 * s + 2 * e)); });
    if (bound + 1e-12 * sides.totals[1] < cutoff) return bound;
    return sum_with([](double s, double e) { return portable_log(s / e); });
  }
  static double unsplit_score(NodeSums /*totals*/, double /*weight*/) { return 0; }
};

// Calls use(std::type_identity<the criterion's class>), for a node of this weight.
template <class Use>
auto with_criterion(Criterion criterion, double weight, const Use& use) {
  switch (criterion) {
    case Criterion::gini:
      return weight <= kMaxCount ? use(std::type_identity<Gini<std::int64_t>>{})
                                 : use(std::type_identity<Gini<Wide>>{});
    case Criterion::entropy:
    case Criterion::log_loss:
      return use(std::type_identity<Entropy>{});
    case Criterion::error:
      return use(std::type_identity<Misclassification>{});
    case Criterion::poisson:
      return use(std::type_identity<Poisson>{});
    case Criterion::automatic:
    case Criterion::friedman_mse:
    case Criterion::squared_error:
      break;
  }
  return use(std::type_identity<SquaredError>{});
}

// The score of one split. Both sides have weight.
inline double split_score(Criterion criterion, const SplitSides& sides, double cutoff) {
  return with_criterion(criterion, sides.weight, [&]<class Rule>(std::type_identity<Rule>) {
    return Rule(sides).score(sides, cutoff);
  });
}
inline double split_score(Criterion criterion, NodeSums left, NodeSums totals) {
  return split_score(criterion,
                     {left, totals, weight_in(criterion, left), weight_in(criterion, totals)},
                     -HUGE_VAL);
}

double unsplit_score(Criterion criterion, NodeSums totals);

}  // namespace bagblend::detail
