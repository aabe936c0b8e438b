// The rules that turn scores into one split. Stumps and trees share them, so a stump is the tree
// of depth 1 from the same seed.
//
// A node is split unless it is pure (one class, or one target value) or has no candidate; a split
// that gains nothing still counts, or XOR could not be fitted. A column's candidates are:
//   - each gap between neighbouring distinct values in the node, with missing rows going right;
//   - the same gaps with missing rows going left, if the node has any in that column;
//   - present against missing, if it has both. This comes after the last gap.
// With Splitter::random, its only candidate is that of draw_split.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "runtime/random.hpp"

namespace bagblend::detail {

// A node's randomness follows from its path, so it is the same in whatever order nodes are grown.
constexpr std::uint64_t root_seed(std::uint64_t member_seed) { return derive(member_seed, 0); }
constexpr std::uint64_t child_seed(std::uint64_t node_seed, bool right) {
  return derive(node_seed, right ? 1 : 0);
}
constexpr std::uint64_t column_draw_seed(std::uint64_t node_seed) { return derive(node_seed, 2); }

// Distinct for distinct columns.
constexpr std::uint64_t column_priority(std::uint64_t node_seed, std::uint32_t column) {
  return derive(node_seed, std::uint64_t{3} + column);
}

struct Candidate {
  double score = -std::numeric_limits<double>::infinity();
  std::uint32_t column = 0;
  // Any number that grows with the threshold, such as the rank of the last value on the left.
  std::uint32_t position = 0;
  bool missing_left = false;

  [[nodiscard]] bool exists() const { return score > -std::numeric_limits<double>::infinity(); }

  // For a position that is a rank.
  [[nodiscard]] bool sends_left(std::uint32_t rank, std::uint32_t missing_rank) const {
    return (rank <= position) | (missing_left & (rank == missing_rank));
  }

  // A total order, so the best candidate does not depend on the order of the search.
  [[nodiscard]] bool beats(const Candidate& other, std::uint64_t node_seed) const {
    if (score != other.score) return score > other.score;
    if (column != other.column) {
      return column_priority(node_seed, column) > column_priority(node_seed, other.column);
    }
    if (position != other.position) return position < other.position;
    return !missing_left && other.missing_left;
  }
};

// A column's random split, without its score, given its lowest and highest ranks that are present.
// Ranks must be spaced by value. Missing rows take a random side; if only one rank is present, it
// is present against missing.
inline Candidate draw_split(std::uint64_t node_seed, std::uint32_t column, std::uint32_t low,
                            std::uint32_t high) {
  // Ties between columns are settled by the high bits.
  const std::uint64_t bits = column_priority(node_seed, column);
  const std::uint64_t width = high - low;
  return {.column = column,
          .position = low + static_cast<std::uint32_t>((bits & ~0U) * width >> 32U),
          .missing_left = width > 0 && (bits >> 32U & 1U) != 0};
}

// The threshold of present against missing.
inline constexpr double kAbovePresent = std::numeric_limits<double>::infinity();

// A fraction of the way between neighbouring values, with low <= threshold < high even if they are
// adjacent or huge. Never -0.0, so the sign of a zero in the data leaves no trace.
inline double threshold_between(double low, double high, double fraction = 0.5) {
  // Only if another thread wrote to the data after its check. Prediction needs ordered thresholds.
  if (!std::isfinite(low)) return 0;
  const double middle = low * (1 - fraction) + high * fraction;
  return (low <= middle && middle < high ? middle : low) + 0.0;
}

// Where missing values go if the node had none in the column: to the heavier side.
inline bool unseen_missing_goes_left(double left_weight, double right_weight) {
  return left_weight > right_weight;
}

}  // namespace bagblend::detail
