// Quantiles of a weighted mixture of leaves, without merging their targets.
//
// This is quickselect over *runs*: ranges of one leaf's sorted entries. A pivot cuts each run by
// binary search, so the cost grows with the number of leaves, and only slowly with their sizes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tree/model/leaf_targets.hpp"

namespace bagblend::detail {

// One thread's workspace.
class QuantileSelector {
 public:
  struct Run {
    // Never empty.
    const LeafTargets::Entry* first;
    std::size_t size;
    // The leaf's cumulative weight before the run.
    double weight_before;
    // Turns the leaf's weights into shares of the mixture.
    double scale;
  };

  explicit QuantileSelector(std::span<const double> quantiles);

  // Room for the next mixture's runs, which the caller fills.
  std::span<Run> start(std::size_t runs);
  // Writes a value for each quantile.
  void select(double* values);

 private:
  struct Wanted {
    double share;
    std::size_t place;
  };
  // The quantiles that lie among some runs.
  struct Search {
    std::span<const Wanted> wanted;
    // A range of runs_. What lies past it is free while this search is the last one pending.
    std::size_t first;
    std::size_t size;
    // The share of the mixture below these runs.
    double below;
  };

  void partition(const Search& search, double* values);

  // Ascending.
  std::vector<Wanted> wanted_;
  std::vector<Run> runs_;
  std::vector<Search> pending_;
};

}  // namespace bagblend::detail
