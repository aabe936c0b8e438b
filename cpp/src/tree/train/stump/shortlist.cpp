#include "tree/train/stump/shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace bagblend::detail {
namespace {

// Covers the rounding of both the lane's targets and the tree's, with room to spare.
constexpr double kTargetError = 2;

// A split's impurity never falls as weight joins a row, and rises by at most this for each unit.
double steepest_rise(Criterion criterion, const RoundedSample& sample) {
  switch (criterion) {
    case Criterion::gini:
      return 2;
    case Criterion::entropy:
      return std::log(sample.weight + sample.error.total) + 1;
    case Criterion::error:
      return 1;
    default:
      // This score is the decrease in impurity times the weight.
      return sample.weight * std::pow(sample.target_range + 2 * kTargetError, 2);
  }
}

// How far the root of a gain G moves for each unit of WeightError::distance. Move the roots of the
// weights in a straight line: by Cauchy-Schwarz, G changes at a rate of at most 2 √(Σ w s²), where
// s is its slope in a row's weight w. So the root's rate is √(Σ w s² / G).
double steepest_root(Criterion criterion, const RoundedSample& sample) {
  switch (criterion) {
    case Criterion::gini:
      // Squared error, with classes as points √2 apart.
      return 2 * std::numbers::sqrt2;
    case Criterion::entropy:
      // s is ln r, where r is the share of the row's class on its side over that in the sample, and
      // r ln² r ≤ (2 + max(ln r, 0)) (r ln r - r + 1). A class starts with at least one unit, so
      // along the line ln r averages at most 2 more than the log of the sample's weight.
      return std::sqrt(4 + std::log(sample.weight + sample.error.total));
    case Criterion::error:
      // There is no such bound.
      return std::numeric_limits<double>::max();
    default:
      // s is at most twice the range times the distance from the side's mean to the sample's.
      return 2 * (sample.target_range + 2 * kTargetError) * std::sqrt(sample.weight);
  }
}

}  // namespace

Shortlist::Shortlist(Criterion criterion, const RoundedSample& sample) {
  // The root of a regression score is the length of a projection of the targets, so it moves no
  // further than they do. Class scores are rounded themselves.
  const ErrorBound rest =
      criterion == Criterion::squared_error
          ? ErrorBound{0, std::sqrt(sample.weight * (sample.weight + sample.error.total)) *
                              kTargetError}
          : ErrorBound{sample.weight * 0x1p-30, 0};
  bounds_ = {rest, rest};
  bounds_[0].shift += steepest_rise(criterion, sample) * sample.error.total;
  bounds_[1].root_shift += steepest_root(criterion, sample) * sample.error.distance;
}

// The best split's true gain may be less than it seems, and its rival's more.
double Shortlist::ErrorBound::lowest_rival(double gain) const {
  const double root = std::sqrt(std::max(gain - shift, 0.0)) - 2 * root_shift;
  return root > 0 ? root * root - shift : -shift - 1;
}

void Shortlist::add(const Candidate& best, double unsplit_score) {
  entries_.push_back(best);
  for (const ErrorBound& bound : bounds_) {
    cutoff_ = std::max(cutoff_, unsplit_score + bound.lowest_rival(best.score - unsplit_score));
  }
}

std::vector<std::uint32_t> Shortlist::columns() const {
  std::vector<std::uint32_t> columns;
  for (const Candidate& entry : entries_) {
    if (entry.score >= cutoff()) columns.push_back(entry.column);
  }
  std::ranges::sort(columns);
  return columns;
}

}  // namespace bagblend::detail
