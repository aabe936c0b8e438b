#include "runtime/strategy.hpp"

#include <algorithm>
#include <array>

#include "runtime/errors.hpp"

namespace bagblend::detail {
namespace {

constexpr std::array kNames{
    "lane_search",    "histogram_search",  "sparse_search",  "few_columns",    "random_lanes",
    "relaxed_search", "duplicate_columns", "ranks_by_row",   "member_ranks",   "sparse_rows",
    "small_side",     "stump_lanes",       "forest_layout",  "top_levels",     "fixed_steps",
    "leaf_tables",    "early_exit",        "step_functions", "permuted_paths", "row_masks",
    "pocket_screen",  "packed_pockets",    "float_pockets"};

std::uint64_t bits_of(const std::vector<std::string>& names) {
  std::uint64_t bits = 0;
  for (const std::string& name : names) {
    const auto* found = std::find(kNames.begin(), kNames.end(), name);
    require(found != kNames.end(), "there is no strategy called '", name, "'.");
    bits |= std::uint64_t{1} << (found - kNames.begin());
  }
  return bits;
}

}  // namespace

std::vector<std::string> force_strategies(const std::optional<std::vector<std::string>>& names) {
  forced_strategies = names ? bits_of(*names) : kNotForced;
  const std::uint64_t bits = used_strategies.exchange(0);
  std::vector<std::string> used;
  for (std::size_t index = 0; index < kNames.size(); ++index) {
    if ((bits >> index & 1U) != 0) used.emplace_back(kNames[index]);
  }
  return used;
}

}  // namespace bagblend::detail
