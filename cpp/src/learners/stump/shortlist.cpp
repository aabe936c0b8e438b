#include "learners/stump/shortlist.hpp"

#include <algorithm>
#include <cmath>

namespace bagblend::detail {
namespace {

// Covers the rounding of both the lane's targets and the tree's, with room to spare.
constexpr double kTargetError = 2;

// A split's impurity never falls as weight joins a row, and rises by at most this for each unit.
double steepest_rise(Criterion criterion, const RoughBag& bag) {
  switch (criterion) {
    case Criterion::gini:
      return 2;
    case Criterion::entropy:
      return std::log(bag.weight + bag.weight_error) + 1;
    case Criterion::error:
      return 1;
    default:
      // This score is the decrease in impurity times the weight.
      return bag.weight * std::pow(bag.target_range + 2 * kTargetError, 2);
  }
}

}  // namespace

Shortlist::Shortlist(Criterion criterion, const RoughBag& bag)
    : fixed_doubt_(steepest_rise(criterion, bag) * bag.weight_error) {
  if (criterion != Criterion::squared_error) {
    // For the rounding of the scores themselves.
    fixed_doubt_ += bag.weight * 0x1p-30;
    return;
  }
  // The score's root is the length of a projection of the targets, so it moves no further than
  // they do.
  const double shift = bag.weight * kTargetError;
  fixed_doubt_ += 2 * shift * shift;
  root_doubt_ = 4 * shift;
}

double Shortlist::hurdle() const {
  return highest_ - fixed_doubt_ - root_doubt_ * std::sqrt(std::max(highest_, 0.0));
}

void Shortlist::add(const Candidate& best) {
  entries_.push_back(best);
  highest_ = std::max(highest_, best.score);
}

std::vector<std::uint32_t> Shortlist::columns() const {
  std::vector<std::uint32_t> columns;
  for (const Candidate& entry : entries_) {
    if (entry.score >= hurdle()) columns.push_back(entry.column);
  }
  std::ranges::sort(columns);
  return columns;
}

}  // namespace bagblend::detail
