// The scores that decide between splits. Higher is better.
//
// Every argument is an exact sum: a whole number of at most 2^53, held in a double (real weights
// and targets are put in fixed point first). So a score depends on which rows go left and never on
// the order in which they were added. Each formula ends in one rounding, so splits that are equally
// good compare equal for as long as its products are exact, and mirror images always do.
//
// `left` and `right` are the weights of the two sides, and are positive.
#pragma once

#include <cstddef>
#include <span>

#include "bagblend/criterion.hpp"

namespace bagblend::detail {

__extension__ using Wide = __int128;

// Settles `automatic`, and refuses a criterion that does not suit the task. `classes` is 0 for
// regression.
Criterion resolve_criterion(Criterion criterion, std::size_t classes);

// Σ L²/left + Σ R²/right, given each side's sum of squared class weights.
inline double gini_score(double left_squares, double left, double right_squares, double right) {
  return (left_squares * right + right_squares * left) / (left * right);
}

// The decrease in squared error, times the node's weight, given each side's sum of targets.
inline double squared_error_score(double left_sum, double left, double right_sum, double right) {
  const double contrast = left_sum * right - right_sum * left;
  return contrast * contrast / (left * right);
}

// weight × ln(weight) in units of kEntropyUnit; 0 for 0.
Wide entropy_term(double weight);
inline constexpr double kEntropyUnit = 0x1p-48;

// Σ L ln(L/left) + Σ R ln(R/right), given the sum of entropy_term over both sides' classes.
inline double entropy_score(Wide class_terms, double left, double right) {
  return static_cast<double>(class_terms - entropy_term(left) - entropy_term(right)) * kEntropyUnit;
}

// The score of sending `left` of each class's weight in `totals` to the left. For
// Criterion::error it is max L + max R.
double class_score(Criterion criterion, std::span<const double> left,
                   std::span<const double> totals);

// The score of a split that gains nothing. A split's impurity decrease is its score less this.
double unsplit_class_score(Criterion criterion, std::span<const double> totals);

}  // namespace bagblend::detail
