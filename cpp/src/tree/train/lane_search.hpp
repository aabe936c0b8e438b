// The search of a small node: columns are the SIMD lanes.
//
// A *key* is a row's rank in the high bits and a *tag* in the low ones: the row's count and class,
// or else its index in the node. A sorting network sorts a vector of columns at once; one walk down
// the keys then scores every gap of every lane by the exact formula. The time depends on the
// node's size alone, so noise, ties and duplicate columns cost nothing extra.
//
// Entropy, 0/1 error and weighted Gini share the sort, and are then screened: see
// lane_screen.simd.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/dispatch.hpp"
#include "tree/train/node.hpp"
#include "tree/train/ranked_table.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/sweep.hpp"

namespace bagblend::detail {

// The most samples that a lane search takes.
inline std::size_t lane_capacity(const RankedTable& table) {
  constexpr unsigned kMostIndexBits = 12;
  return std::size_t{1} << std::min(kMostIndexBits, 32 - table.rank_bits());
}

struct LaneMemory {
  Buffer<std::uint32_t> tags;
  Buffer<std::uint32_t> keys;
  // For several classes: the weight of each key's class before it, and in the whole node.
  Buffer<std::int32_t> class_before;
  Buffer<std::int32_t> class_total;
  Buffer<std::int32_t> class_seen;
  // For LaneScreen.
  Buffer<double> places;
  std::vector<double> class_weights;
  Buffer<Keyed> one_lane;
  Sweep sweep;
};

// Offers `best` every candidate of `columns`.
BAGBLEND_DECLARE_KERNELS(void search_lanes(const RankedTable& table, const Node& node,
                                           std::span<const std::uint32_t> columns,
                                           LaneMemory& memory, Candidate& best);)

}  // namespace bagblend::detail
