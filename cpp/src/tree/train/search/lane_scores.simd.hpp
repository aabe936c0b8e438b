// Two criteria of criteria.hpp over vectors of columns, operation for operation, so that they give
// the same bits. Each moves one row of every lane to the left, given their sort keys.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"
#include "tree/train/search/lane_search.hpp"

BAGBLEND_SIMD_BEGIN

[[gnu::always_inline]] inline Reals ranks_at(const std::uint32_t* keys, unsigned tag_bits) {
  return widen_to_double(load<std::uint32_t, kRealLanes>(keys) >> tag_bits);
}

// At least min_weight where a split between these ranks is legal. There is none within a run of
// equal ranks, or after rank 0.
[[gnu::always_inline]] inline Reals room_at_gap(Reals ranks, Reals next, Reals left, Reals right,
                                                Reals min_weight) {
  return minimum(minimum(left, right), (next - ranks) * ranks * min_weight);
}

// How many gaps at each end of a sorted lane leave a side under the min_count.
inline std::size_t forbidden_gaps(const Node& node) { return std::max(node.min_count, 1U) - 1; }

// One lane's keys, whose tags are indices, as a Sweep takes them.
inline void copy_lane(const std::uint32_t* keys, std::size_t stride, unsigned tag_bits,
                      std::span<Keyed> sorted) {
  for (std::size_t place = 0; place < sorted.size(); ++place) {
    const std::uint32_t key = keys[place * stride];
    sorted[place] = keyed(key >> tag_bits, key & ((1U << tag_bits) - 1));
  }
}

struct TwoClassLanes {
  const Node& node;
  Reals left{};
  Reals left_second{};

  // NodeSums of squared weights must be exact in a double, and a count must fit in a tag.
  static bool supports(const Node& node, unsigned tag_bits) {
    return node.totals.size() == 2 && node.weight <= 0x1p26 && !node.has_real_weights &&
           node.largest_count >> (tag_bits - 1) == 0;
  }
  static std::uint32_t tag(const Node& node, std::size_t index) {
    return node.sample.counts[index] << 1U | node.local_labels[index];
  }

  [[gnu::always_inline]] void move_left(const std::uint32_t* keys, std::uint32_t tag_mask) {
    const auto tags = load<std::uint32_t, kRealLanes>(keys) & tag_mask;
    left += widen_to_double(tags >> 1U);
    left_second += widen_to_double((tags >> 1U) & -(tags & 1U));
  }
  [[nodiscard, gnu::always_inline]] Reals score(Reals right) const {
    const Reals left_first = left - left_second;
    const Reals right_second = node.totals[1] - left_second;
    const Reals right_first = right - right_second;
    const Reals left_squares = left_first * left_first + left_second * left_second;
    const Reals right_squares = right_first * right_first + right_second * right_second;
    return (left_squares * right + right_squares * left) / (left * right);
  }
};

// table[keys[lane] & mask] for each lane. Single loads beat the gather instructions.
template <std::size_t... Lane>
[[gnu::always_inline]] inline Reals look_up(const double* table, const std::uint32_t* keys,
                                            std::uint32_t mask,
                                            std::index_sequence<Lane...> /*lanes*/) {
  return Reals{table[keys[Lane] & mask]...};
}

// A tag is the row's index in the node.
struct TargetLanes {
  const Node& node;
  Reals left{};
  Reals left_sum{};

  [[gnu::always_inline]] void move_left(const std::uint32_t* keys, std::uint32_t tag_mask) {
    constexpr auto kEachLane = std::make_index_sequence<kRealLanes>();
    left += look_up(node.weights.data(), keys, tag_mask, kEachLane);
    left_sum += look_up(node.weighted_targets.data(), keys, tag_mask, kEachLane);
  }
  [[nodiscard, gnu::always_inline]] Reals score(Reals right) const {
    const Reals contrast = left_sum * right - (node.totals[1] - left_sum) * left;
    return contrast * contrast / (left * right);
  }
};

BAGBLEND_SIMD_END
