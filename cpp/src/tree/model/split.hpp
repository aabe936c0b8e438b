// An inner node of a fitted tree.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace bagblend::detail {

// A tree may have this many encodings.
inline constexpr std::size_t kMaxEncodings = (std::size_t{1} << 24U) - 1;

// Where an Encoding of `size` values keeps the one for `code`.
inline std::size_t encoding_index(double code, std::size_t size) {
  const std::size_t unseen = size - 2;
  if (code >= 0 && code < static_cast<double>(unseen)) return static_cast<std::uint32_t>(code);
  return std::isnan(code) ? unseen + 1 : unseen;
}

struct Condition {
  // +infinity splits present from missing.
  double threshold;
  std::uint32_t column;
  bool missing_goes_left;
  // 0 to test the column's own value. Otherwise the test is of what the tree's encoding with this
  // number, counting from 1, makes of it.
  std::uint32_t encoding : 24 = 0;

  // The one definition of left and right, which compiled layouts must match. `value` is already
  // encoded. It has no branch: NaN is neither above nor below a threshold.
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
};

}  // namespace bagblend::detail
