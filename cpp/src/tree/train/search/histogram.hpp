// The kernels of the histogram search: summing a node by bin, and screening the bins.
//
// A histogram has a *plane* of exact sums for each class's weight. Regression treats the rows below
// and above the node's mean as two classes, and adds a plane for each one's weighted targets. A
// *gain* is an exact score up to a constant of the node, a positive factor and rounding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"
#include "tree/train/columns/ranked_table.hpp"
#include "tree/train/node.hpp"

namespace bagblend::detail {

// Columns summed in one pass over the node.
inline constexpr std::size_t kHistogramsAtOnce = kRanksPerLine;
// Each plane has this many zeros before bin 0, and is padded to a multiple of it.
inline constexpr std::size_t kPlaneMargin = 8;

struct Histogram {
  // Bin 0 of plane 0.
  double* sums;
  std::size_t planes;
  std::size_t stride;
  std::size_t bins;

  [[nodiscard]] double* plane(std::size_t index) const { return sums + index * stride; }
};

struct Screen {
  // For each plane, what is on the left of bin 0.
  const double* start;
  // No row's target, or class indicator, is further than this from the node's mean.
  double largest_deviation;
  // Written for each bin: the gain of splitting after it, and a bound on the gain of any split
  // inside it. -infinity where there is no such split.
  double* gains;
  double* bounds;
};

struct Peaks {
  double gain;
  double bound;
};

BAGBLEND_DECLARE_KERNELS(
    RankRange present_range(std::span<const std::uint32_t> ranks, std::uint32_t missing_rank);
    // How far from `mean` the node's furthest target is.
    double furthest_target(const Node& node, double mean);
    // Adds the node to one histogram for each of `columns`. They lie one after another, and none of
    // their bins are skipped.
    void fill_from_table(const Node& node, std::span<const std::uint32_t> columns, const Bins* bins,
                         const Histogram& first);
    // The same for any bins, given the node's ranks in up to kFewColumns columns.
    void fill_from_ranks(const Node& node, std::span<const std::uint32_t* const> ranks,
                         const Bins* bins, const Histogram& first);
    // Turns each plane into running sums.
    void accumulate_bins(const Histogram& histogram);
    // Takes running sums.
    Peaks screen_bins(const Node& node, const Histogram& histogram, const Screen& screen);
    // The first bin from `bin` on whose gain or bound reaches the cutoff; at least `bins` if none
    // does.
    std::uint32_t next_bin_reaching(const Screen& screen, double cutoff, std::uint32_t bin,
                                    std::uint32_t bins);
    // Writes the rows whose ranks lie in one of the ranges, keyed by rank. Returns how many.
    std::size_t find_ranks(std::span<const std::uint32_t> ranks, std::span<const RankRange> ranges,
                           Keyed* found);)

}  // namespace bagblend::detail
