// Finds the best split of 64 samples at once, exactly.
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

// One sample's search.
struct LaneState {
  // Breaks ties between columns.
  std::uint64_t seed = 0;
  // Set if the lane holds its sample only in rounded numbers. It is then the only result.
  std::optional<Shortlist> shortlist;
  // Its position is one of BlockedColumn's.
  Candidate best;
  // The score of a split that gains nothing.
  double unsplit_score = 0;
  // By class: the sample's rows, and those left of the best split.
  std::vector<double> totals;
  std::vector<double> left;
  // Whether the sample has a missing value in the best split's column.
  bool saw_missing = false;
};

class BatchSearch {
 public:
  virtual ~BatchSearch() = default;

  // users[column] is the lanes that may split on it. Reads the lanes' seeds and shortlists and, for
  // each lane that uses a column, writes the rest. A sample of one class gets no split, except in
  // regression.
  virtual void run(const LaneCounts& counts, std::span<const LaneSet> users,
                   PerLane<LaneState>& lanes) = 0;
};

BAGBLEND_DECLARE_KERNELS(
    std::unique_ptr<BatchSearch> make_batch_search(const SearchProblem& problem);)

}  // namespace bagblend::detail
