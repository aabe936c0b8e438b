// The criteria of criteria.hpp over vectors of columns, operation for operation, so that they give
// the same bits. Each moves one key of every lane to the left with add(), and gives the score.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/lane_search.hpp"
#include "tree/train/rank_reader.simd.hpp"
#include "tree/train/strips.simd.hpp"

BAGBLEND_SIMD_BEGIN

using Tags = Vec<std::uint32_t, kRealLanes>;

// Sums of squared counts are exact in a double up to this many rows.
inline constexpr std::uint32_t kMostRowsForLaneGini = 1U << 26U;

[[gnu::always_inline]] inline Reals ranks_at(const std::uint32_t* keys, unsigned tag_bits) {
  return widen_to_double(load<std::uint32_t, kRealLanes>(keys) >> tag_bits);
}

// At least min_leaf where a split between these ranks is legal. There is none within a run of equal
// ranks, or after rank 0.
[[gnu::always_inline]] inline Reals room_at_gap(Reals ranks, Reals next, Reals left, Reals right,
                                                Reals min_leaf) {
  return minimum(minimum(left, right), (next - ranks) * ranks * min_leaf);
}

// One lane's keys, whose tags are indices, as a Sweep takes them.
inline void copy_lane(const std::uint32_t* keys, std::size_t stride, unsigned tag_bits,
                      std::span<Keyed> sorted) {
  for (std::size_t place = 0; place < sorted.size(); ++place) {
    const std::uint32_t key = keys[place * stride];
    sorted[place] = keyed(key >> tag_bits, key & ((1U << tag_bits) - 1));
  }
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
    left += widen_to_double(tags >> 1U);
    left_second += widen_to_double((tags >> 1U) & -(tags & 1U));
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
    const Reals moved = widen_to_double(tags >> slot_bits);
    left += moved;
    left_squares += moved * (widen_to_double(before + before) + moved);
    right_squares -= moved * (widen_to_double(after + after) - moved);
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
