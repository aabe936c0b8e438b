// Finds the best split of 64 bags at once, exactly.
//
// Outline: one pass over a column gives every lane's class sums at the block boundaries. The
// column is then halved again and again. Each midpoint that may beat a lane's best split is scored
// exactly, and a half is dropped as soon as a bound shows that it holds nothing better for any
// lane.
//
// Regression has two classes too, the targets up to the median and those above it, so that each
// class's sum moves one way only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bagblend/criterion.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/stump/blocked_columns.hpp"
#include "tree/train/stump/lane_counts.hpp"
#include "tree/train/stump/shortlist.hpp"

namespace bagblend::detail {

// What the lanes share. The targets and their median may change between searches.
struct SearchProblem {
  Criterion criterion;
  std::size_t classes;
  std::span<const std::int32_t> labels;
  // For regression: the targets in fixed point, and their median.
  std::span<const double> targets;
  double median;
  const BlockedColumns& columns;
  Job& job;
};

// One bag's search.
struct Lane {
  // Breaks ties between columns.
  std::uint64_t key = 0;
  // Set if the lane holds its bag only roughly. It is then the only result.
  std::optional<Shortlist> shortlist;
  // Its position is one of BlockedColumn's.
  Candidate best;
  // The score of a split that gains nothing.
  double unsplit_score = 0;
  // By class: the bag's rows, and those left of the best split.
  std::vector<double> totals;
  std::vector<double> left;
  // Whether the bag has a missing value in the best split's column.
  bool saw_missing = false;
};

class LaneSearch {
 public:
  virtual ~LaneSearch() = default;

  // users[column] is the lanes that may split on it. Reads the lanes' keys and shortlists and, for
  // each lane that uses a column, writes the rest. A bag of one class gets no split, except in
  // regression.
  virtual void run(const LaneCounts& counts, std::span<const LaneSet> users,
                   PerLane<Lane>& lanes) = 0;
};

BAGBLEND_DECLARE_KERNELS(
    std::unique_ptr<LaneSearch> make_lane_search(const SearchProblem& problem);)

}  // namespace bagblend::detail
