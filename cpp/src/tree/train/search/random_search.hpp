// The fast search of extra trees, in which each column offers one split: columns are the SIMD
// lanes, and nothing is sorted.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/dispatch.hpp"
#include "tree/train/node.hpp"
#include "tree/train/search/rank_cache.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

struct RandomMemory {
  Buffer<std::uint32_t> ranks;
  Buffer<double> lane_sums;
  std::vector<double> left;
};

// Offers `best` the split that draw_split gives for each of `columns`.
BAGBLEND_DECLARE_KERNELS(void search_random_lanes(const Node& node,
                                                  std::span<const std::uint32_t> columns,
                                                  RandomMemory& memory, RankCache& cache,
                                                  Candidate& best);)

}  // namespace bagblend::detail
