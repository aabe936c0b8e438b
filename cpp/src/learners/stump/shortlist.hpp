// The columns that may hold a bag's best split, when its lane holds the bag only roughly.
//
// The tree trainer rounds real weights and targets to a unit of the bag's own, which lanes cannot
// share. So such a lane searches coarser numbers, and keeps each column whose best score comes
// within the *doubt* of the highest: the most that the rounding can move one split's score against
// another's. The tree trainer then decides among those columns.
#pragma once

#include <cstdint>
#include <vector>

#include "bagblend/criterion.hpp"
#include "learners/splits/choice.hpp"

namespace bagblend::detail {

// In the lane's units.
struct RoughBag {
  double weight;
  // The sum over rows of how far each one's weight is from the truth.
  double weight_error;
  // Regression only: the highest target less the lowest.
  double target_range;
};

class Shortlist {
 public:
  Shortlist(Criterion criterion, const RoughBag& bag);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  // A score below this cannot be the true best. There must be an entry.
  [[nodiscard]] double hurdle() const;
  // Takes a column's best split.
  void add(const Candidate& best);
  // Ascending.
  [[nodiscard]] std::vector<std::uint32_t> columns() const;

 private:
  // The doubt is fixed_doubt_ + root_doubt_ × √highest_.
  double fixed_doubt_ = 0;
  double root_doubt_ = 0;
  double highest_ = Candidate{}.score;
  std::vector<Candidate> entries_;
};

}  // namespace bagblend::detail
