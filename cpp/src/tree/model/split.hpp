// An inner node of a fitted tree.
#pragma once

#include <cstdint>

namespace bagblend::detail {

struct Condition {
  // +infinity splits present from missing.
  double threshold;
  std::uint32_t column;
  bool missing_goes_left;

  // The one definition of left and right, which compiled layouts must match. It has no branch: NaN
  // is neither above nor below a threshold.
  [[nodiscard]] bool goes_left(double value) const {
    return (int{!(value > threshold)} & (int{value <= threshold} | int{missing_goes_left})) != 0;
  }
};

// A link is the number of a split, or kLeafLink | the number of a leaf.
inline constexpr std::uint32_t kLeafLink = 1U << 31U;

constexpr bool is_leaf(std::uint32_t link) { return link >= kLeafLink; }
constexpr std::uint32_t leaf_of(std::uint32_t link) { return link & ~kLeafLink; }

struct Split {
  Condition condition;
  std::uint32_t left;
  std::uint32_t right;

  [[nodiscard]] std::uint32_t column() const { return condition.column; }
  // The link that a value takes, again with no branch.
  [[nodiscard]] std::uint32_t follow(double value) const {
    return right ^ ((left ^ right) & (0 - std::uint32_t{condition.goes_left(value)}));
  }
};

}  // namespace bagblend::detail
