// The search of a large node: screen fast, decide exactly.
//
// One pass sums the node by bin. That gives every split between bins, and a bound on the splits
// inside each bin. A bin is *open* if its bound reaches the cutoff: the best gain yet seen less a
// tolerance for rounding. Only the rows of bins still open at the end are sorted and swept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/columns/ranked_table.hpp"
#include "tree/train/node.hpp"
#include "tree/train/search/histogram.hpp"
#include "tree/train/search/rank_cache.hpp"
#include "tree/train/search/sweep.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// How many bins suit a node. With bins in proportion to the root of the rows, a bound exceeds the
// truth by a fixed share of what pure noise gains, so even noise leaves few bins open.
std::size_t resolution_for(std::size_t rows, std::size_t classes);

class HistogramSearch {
 public:
  // Whether it supports the node, and is quicker than sorting.
  static bool takes(const Node& node, std::size_t columns);

  // Offers `best` every candidate of `columns` that could win.
  void search(const Node& node, std::span<const std::uint32_t> columns, RankCache& cache,
              Candidate& best);

 private:
  struct OpenBin {
    double bound;
    std::uint32_t column;
    // Its ranks.
    RankRange range;
    bool missing_left;
    // Where in open_sides_ its left side starts.
    std::size_t side;
  };

  void set_tolerance();
  void screen_column(std::uint32_t column, const Bins& bins, const Histogram& histogram);
  void screen_direction(Candidate kind, const Bins& bins, const Histogram& histogram);
  // The left side of a split before `bin`, as NodeSums.
  std::span<const double> side_before(const Histogram& histogram, std::size_t bin);
  void sweep_open_bins();
  // Sets ranges_ to a few that hold all the ranks of these bins.
  void cover(std::span<const OpenBin> open);
  void sweep_column(std::span<const OpenBin> open);

  const Node* node_ = nullptr;
  RankCache* cache_ = nullptr;
  Candidate* best_ = nullptr;
  double largest_deviation_ = 0;
  double tolerance_ = 0;
  double cutoff_ = 0;

  Buffer<double> sums_;
  Buffer<double> gains_;
  Buffer<double> bounds_;
  std::vector<double> missing_;
  std::vector<double> start_;
  std::vector<double> side_;
  std::vector<OpenBin> open_;
  std::vector<double> open_sides_;
  std::vector<RankRange> ranges_;
  Buffer<Keyed> items_;
  Buffer<Keyed> spare_;
  Sweep sweep_;
};

}  // namespace bagblend::detail
