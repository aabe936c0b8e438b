// The search of a large node: screen fast, decide exactly.
//
// One pass sums the node by bin. That gives every split between bins, and a bound on the splits
// inside each bin. A bin is *open* if its bound reaches the *bar*, the best gain yet seen less a
// tolerance for rounding. Only the rows of bins still open at the end are sorted and swept.
//
// Bins hold weights and not counts, so real weights need a min_leaf of 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/histogram.hpp"
#include "tree/train/node.hpp"
#include "tree/train/node_columns.hpp"
#include "tree/train/ranked_table.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/sweep.hpp"

namespace bagblend::detail {

// How many bins suit a node. With bins in proportion to the root of the rows, a bound exceeds the
// truth by a fixed share of what pure noise gains, so even noise leaves few bins open.
std::size_t resolution_for(std::size_t samples, std::size_t slots);

class HistogramSearch {
 public:
  // Offers `best` every candidate of `columns` that could win.
  void search(const RankedTable& table, const Node& node, std::span<const std::uint32_t> columns,
              NodeColumns& held, Candidate& best, Job& job);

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
  // The left side of a split before `bin`, described as in Node::totals.
  std::span<const double> side_before(const Histogram& histogram, std::size_t bin);
  void settle_open_bins(Job& job);
  // Sets ranges_ to a few that hold all the ranks of these bins.
  void cover(std::span<const OpenBin> open);
  void settle_column(std::span<const OpenBin> open, Job& job);

  const Node* node_ = nullptr;
  NodeColumns* held_ = nullptr;
  Candidate* best_ = nullptr;
  double largest_deviation_ = 0;
  double tolerance_ = 0;
  double bar_ = 0;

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
