// The fast paths, and the switch with which tests force them.
//
// Each gives the same bits as the plain code beside it. The code that picks one asks whether it
// supports the job, and then `supports && use_strategy(Strategy::x, repays)`, where `repays` is its
// guess at whether it is the quicker way. A test overrides the guess, so that small inputs cover
// every path.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bagblend::detail {

// strategy.cpp names them in the same order.
enum class Strategy : std::uint8_t {
  // Growing trees
  lane_search,
  histogram_search,
  sparse_search,
  few_columns,
  random_lanes,
  relaxed_search,
  duplicate_columns,
  ranks_by_row,
  member_ranks,
  sparse_rows,
  small_side,
  stump_lanes,
  // Running trees
  forest_layout,
  top_levels,
  fixed_steps,
  leaf_tables,
  early_exit,
  step_functions,
  permuted_paths,
  row_masks,
  // Pockets
  pocket_screen,
  packed_pockets,
  float_pockets,
};

inline constexpr std::uint64_t kNotForced = ~std::uint64_t{0};
// Each has a bit per strategy.
inline std::atomic<std::uint64_t> forced_strategies = kNotForced;
inline std::atomic<std::uint64_t> used_strategies = 0;

inline bool use_strategy(Strategy strategy, bool repays) {
  const std::uint64_t forced = forced_strategies.load(std::memory_order_relaxed);
  if (forced == kNotForced) [[likely]]
    return repays;
  const std::uint64_t bit = forced & (std::uint64_t{1} << static_cast<unsigned>(strategy));
  used_strategies.fetch_or(bit, std::memory_order_relaxed);
  return bit != 0;
}

// Turns the named strategies on and all others off, for the whole process; nullopt ends that.
// Returns those that were used since the previous call.
std::vector<std::string> force_strategies(const std::optional<std::vector<std::string>>& names);

}  // namespace bagblend::detail
