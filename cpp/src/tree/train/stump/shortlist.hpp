// The columns that may hold a sample's best split, when its lane holds the sample only in rounded
// numbers.
//
// The tree trainer rounds real weights and targets to a unit of the sample's own, which lanes
// cannot share. So such a lane searches coarser numbers, and keeps each column whose best score
// comes so near the highest that rounding could explain the difference. The tree trainer then
// decides among those columns.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "bagblend/criterion.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/stump/lane_counts.hpp"

namespace bagblend::detail {

// In the lane's units.
struct RoundedSample {
  double weight;
  WeightError error;
  // Regression only: the highest target less the lowest.
  double target_range;
};

class Shortlist {
 public:
  Shortlist(Criterion criterion, const RoundedSample& sample);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // A score below this cannot be the true best. There must be an entry.
  [[nodiscard]] double cutoff() const { return cutoff_; }
  // Takes a column's best split, and the score of a split that gains nothing.
  void add(const Candidate& best, double unsplit_score);
  // Ascending.
  [[nodiscard]] std::vector<std::uint32_t> columns() const;

 private:
  // Bounds how far rounding moves a gain: by up to `shift`, once its root has moved by
  // `root_shift`.
  struct ErrorBound {
    double shift;
    double root_shift;

    [[nodiscard]] double lowest_rival(double gain) const;
  };

  // Each holds alone. The first is the tighter for large gains, and the second for small ones.
  std::array<ErrorBound, 2> bounds_;
  double cutoff_ = Candidate{}.score;
  std::vector<Candidate> entries_;
};

}  // namespace bagblend::detail
