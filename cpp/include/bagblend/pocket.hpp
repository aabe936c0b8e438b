// The pocket perceptron.
#pragma once

#include <cstddef>
#include <vector>

#include "bagblend/execution.hpp"
#include "bagblend/learner.hpp"
#include "bagblend/matrix.hpp"

namespace bagblend {

/// From w = 0, each update corrects one of the bag's current mistakes, drawn at random. The answer
/// is the earliest w with the fewest mistakes. Classifies only, and refuses missing values.
struct Pocket {
  /// The walk stops sooner if it reaches a w with no mistakes.
  std::size_t max_updates = 1000;
  /// Gives each column mean 0 and variance 1 over the whole training set; with no intercept, mean
  /// square 1.
  bool standardize = true;
  bool fit_intercept = true;

  operator Learner() const;
};

/// A pocket in the units of the data. Two classes have one plane, on whose positive side lies
/// class 1. Otherwise there is a plane a class, and the first of the highest wins.
struct PocketDescription {
  /// (planes, columns)
  Matrix<double> coefficients;
  /// One a plane.
  std::vector<double> intercepts;
};

PocketDescription describe_pocket(const Member& member);

/// (rows, planes): the very numbers whose sign or argmax is the member's prediction. They keep
/// their precision on offset columns, which a product with the coefficients does not.
Matrix<double> pocket_margins(const Member& member, const Features& features,
                              const Execution& execution = {});

}  // namespace bagblend
