// The criteria of criteria.hpp over vectors of columns, operation for operation, so that they give
// the same bits. Each moves one key of every lane to the left with add(), and gives the score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "learners/tree/lane_search.hpp"
#include "learners/tree/rank_reader.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

using Reals = Vec<double>;
inline constexpr std::size_t kRealLanes = kLanes<double>;
using Tags = Vec<std::uint32_t, kRealLanes>;

// Sums of squared counts are exact in a double up to this many rows.
inline constexpr std::uint32_t kMostRowsForLaneGini = 1U << 26U;

template <class Whole>
[[gnu::always_inline]] inline Reals to_reals(Whole whole) {
  return widen_to_double(whole);
}

[[gnu::always_inline]] inline Reals gini_scores(Reals left_squares, Reals left, Reals right_squares,
                                                Reals right) {
  return (left_squares * right + right_squares * left) / (left * right);
}

// A tag is count × 2 + slot.
struct TwoClassLanes {
  const Node& node;
  const std::uint32_t* keys;
  std::uint32_t tag_mask;
  Reals left{};
  Reals left_second{};

  [[gnu::always_inline]] void add(std::size_t at) {
    const Tags tags = load<std::uint32_t, kRealLanes>(keys + at) & tag_mask;
    left += to_reals(tags >> 1U);
    left_second += to_reals((tags >> 1U) & -(tags & 1U));
  }
  [[nodiscard, gnu::always_inline]] Reals score(Reals right) const {
    const Reals left_first = left - left_second;
    const Reals right_second = node.totals[1] - left_second;
    const Reals right_first = right - right_second;
    return gini_scores(left_first * left_first + left_second * left_second, left,
                       right_first * right_first + right_second * right_second, right);
  }
};

// A tag is the count above `slot_bits` bits of slot.
struct ManyClassLanes {
  const LaneMemory& memory;
  std::uint32_t tag_mask;
  unsigned slot_bits;
  Reals right_squares;
  Reals left_squares{};
  Reals left{};

  [[gnu::always_inline]] void add(std::size_t at) {
    const Tags tags = load<std::uint32_t, kRealLanes>(&memory.keys[at]) & tag_mask;
    const auto before = load<std::int32_t, kRealLanes>(&memory.class_before[at]);
    const auto after = load<std::int32_t, kRealLanes>(&memory.class_total[at]) - before;
    const Reals moved = to_reals(tags >> slot_bits);
    left += moved;
    left_squares += moved * (to_reals(before + before) + moved);
    right_squares -= moved * (to_reals(after + after) - moved);
  }
  [[nodiscard, gnu::always_inline]] Reals score(Reals right) const {
    return gini_scores(left_squares, left, right_squares, right);
  }
};

// A tag is the sample's index.
struct TargetLanes {
  const Node& node;
  const std::uint32_t* keys;
  std::uint32_t tag_mask;
  Reals left{};
  Reals left_sum{};

  [[gnu::always_inline]] void add(std::size_t at) {
    constexpr auto kEachLane = std::make_index_sequence<kRealLanes>();
    left += pick(node.weights.data(), keys + at, tag_mask, kEachLane);
    left_sum += pick(node.amounts.data(), keys + at, tag_mask, kEachLane);
  }
  [[nodiscard, gnu::always_inline]] Reals score(Reals right) const {
    const Reals contrast = left_sum * right - (node.totals[1] - left_sum) * left;
    return contrast * contrast / (left * right);
  }
};

BAGBLEND_SIMD_END
