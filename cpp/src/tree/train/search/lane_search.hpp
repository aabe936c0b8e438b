// The search of a small node: columns are the SIMD lanes.
//
// A sort key is a row's rank in the high bits and a *tag* in the low ones: the row's count and
// class, or else its index in the node. A sorting network sorts a vector of columns at once. The
// time depends on the node's size alone, so noise and ties cost nothing extra. The gaps are then
// scored in one of three ways:
//   - exactly, in the lanes: squared error, and Gini of two classes (lane_scores.simd.hpp);
//   - roughly in the lanes, and exactly near the best: other classes (lane_screen.simd.hpp);
//   - by the general sweep, a lane at a time: whatever is left.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/dispatch.hpp"
#include "runtime/strategy.hpp"
#include "tree/train/node.hpp"
#include "tree/train/search/sweep.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// Whether a row's index in the node fits in a tag.
inline bool fits_lanes(const Node& node) {
  constexpr unsigned kMostIndexBits = 12;
  return node.size() <= 1U << std::min(kMostIndexBits, 32 - node.columns->rank_bits());
}

inline bool lane_search_takes(const Node& node) {
  return fits_lanes(node) && use_strategy(Strategy::lane_search, true);
}

struct LaneMemory {
  Buffer<std::uint32_t> tags;
  Buffer<std::uint32_t> keys;
  Buffer<Keyed> one_lane;
  Sweep sweep;
  // For LaneScreen.
  Buffer<double> places;
  std::vector<double> class_weights;
};

// Offers `best` every candidate of `columns`.
BAGBLEND_DECLARE_KERNELS(void search_lanes(const Node& node, std::span<const std::uint32_t> columns,
                                           LaneMemory& memory, Candidate& best);)

}  // namespace bagblend::detail
