// Screens the gaps of a vector of sorted columns, for the class criteria that lanes do not score
// bit for bit. Every gap is scored roughly, and only the stretch of a column that comes within a
// tolerance of the best is swept exactly.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "runtime/simd.hpp"
#include "tree/train/search/entropy_terms.simd.hpp"
#include "tree/train/search/lane_scores.simd.hpp"

BAGBLEND_SIMD_BEGIN

// One side of a split, as rows join it. It never subtracts a row, so a light side beside a heavy
// one keeps its precision.
template <Criterion Kind, int LastPower>
struct RoughSide {
  Reals weight{};
  Reals purity{};

  // `held` is the side's weight so far in the class of the row.
  [[gnu::always_inline]] void add(Reals moved, Reals held) {
    weight += moved;
    if constexpr (Kind == Criterion::gini) purity += moved * (held + held + moved);
    if constexpr (Kind == Criterion::error) purity = maximum(purity, held + moved);
    if constexpr (Kind == Criterion::entropy) {
      purity += entropy_terms<LastPower>(held + moved) - entropy_terms<LastPower>(held);
    }
  }
  [[nodiscard, gnu::always_inline]] Reals score() const {
    if constexpr (Kind == Criterion::gini) return purity / weight;
    if constexpr (Kind == Criterion::entropy) return purity - entropy_terms<LastPower>(weight);
    return purity;
  }
};

class LaneScreen {
 public:
  // `keys` is the first lane's first key, and a lane's keys lie `stride` apart. Tags are indices.
  LaneScreen(const Node& node, LaneMemory& memory, const std::uint32_t* keys, std::size_t stride,
             unsigned tag_bits)
      : node_(node), memory_(memory), keys_(keys), stride_(stride), tag_bits_(tag_bits) {
    if (memory.places.size() < node.size() * kPlace) memory.places.resize(node.size() * kPlace);
  }

  // Takes a column for each of the first lanes.
  void search(std::span<const std::uint32_t> columns, bool missing_left, Candidate& best) {
    weigh_classes();
    // With real weights, the gains of light rows would all fall within the coarse tolerance.
    const bool coarse = node_.criterion == Criterion::entropy && !node_.has_real_weights;
    const Reals tops = coarse ? score_gaps<Criterion::entropy, kCoarsePower>()
                       : node_.criterion == Criterion::gini    ? score_gaps<Criterion::gini>()
                       : node_.criterion == Criterion::entropy ? score_gaps<Criterion::entropy>()
                                                               : score_gaps<Criterion::error>();
    double cutoff = std::max(best.score, std::numeric_limits<double>::lowest());
    for (std::size_t lane = 0; lane < columns.size(); ++lane)
      cutoff = std::max<double>(cutoff, tops[lane]);
    cutoff -= (coarse ? kCoarseTolerance : kTolerance) * node_.weight;
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      if (tops[lane] < cutoff) continue;
      sweep_lane(lane, cutoff, {.column = columns[lane], .missing_left = missing_left}, best);
    }
  }

 private:
  // Of the node's weight. The rounding of 4,096 rows stays under a tenth of it.
  static constexpr double kTolerance = 1e-9;
  // A class's terms telescope, so a score holds the logarithms' error on twice the node's weight.
  // Both the cutoff and the score may be off by that much.
  static constexpr double kCoarseTolerance = 1e-5;
  static constexpr double kNone = -std::numeric_limits<double>::infinity();
  // A place in the sorted order holds these vectors: its row's weight, the weight of the row's
  // class before and after it, and the score of the gap that follows.
  static constexpr std::size_t kMoved = 0;
  static constexpr std::size_t kBefore = kRealLanes;
  static constexpr std::size_t kAfter = 2 * kRealLanes;
  static constexpr std::size_t kScore = 3 * kRealLanes;
  static constexpr std::size_t kPlace = 4 * kRealLanes;

  [[nodiscard]] std::uint32_t index_at(std::size_t place, std::size_t lane) const {
    return keys_[place * stride_ + lane] & ((1U << tag_bits_) - 1);
  }

  void weigh_classes() {
    memory_.class_weights.assign(node_.totals.size() * kRealLanes, 0.0);
    double* seen = memory_.class_weights.data();
    double* at = memory_.places.data();
    for (std::size_t place = 0; place < node_.size(); ++place, at += kPlace) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kRealLanes; ++lane) {
        const std::uint32_t index = index_at(place, lane);
        const std::size_t label = node_.local_labels[index];
        const double moved = node_.weights[index];
        const double before = seen[label * kRealLanes + lane];
        at[kMoved + lane] = moved;
        at[kBefore + lane] = before;
        at[kAfter + lane] = node_.totals[label] - (before + moved);
        seen[label * kRealLanes + lane] = before + moved;
      }
    }
  }

  // Returns each lane's highest score.
  template <Criterion Kind, int LastPower = kFinePower>
  Reals score_gaps() {
    double* places = memory_.places.data();
    const std::size_t gaps = node_.size() - 1;
    const std::size_t forbidden = forbidden_gaps(node_);
    RoughSide<Kind, LastPower> right;
    for (double* at = places + gaps * kPlace; at != places; at -= kPlace) {
      right.add(load(at + kMoved), load(at + kAfter));
      store(at - kPlace + kScore, right.score());
    }

    const Reals weight = broadcast(node_.weight);
    const Reals min_weight = broadcast(node_.min_weight);
    RoughSide<Kind, LastPower> left;
    Reals tops = broadcast(kNone);
    Reals ranks = ranks_at(keys_, tag_bits_);
    for (std::size_t gap = 0; gap < gaps; ++gap) {
      double* at = places + gap * kPlace;
      left.add(load(at + kMoved), load(at + kBefore));
      const Reals next = ranks_at(keys_ + (gap + 1) * stride_, tag_bits_);
      const Reals room = room_at_gap(ranks, next, left.weight, weight - left.weight, min_weight);
      const bool has_rows = std::min(gap, gaps - 1 - gap) >= forbidden;
      const Reals scores = room >= (has_rows ? min_weight : broadcast(HUGE_VAL))
                               ? left.score() + load(at + kScore)
                               : broadcast(kNone);
      store(at + kScore, scores);
      tops = maximum(tops, scores);
      ranks = next;
    }
    return tops;
  }

  // Sweeps from the lane's first gap that reaches the cutoff to its last.
  void sweep_lane(std::size_t lane, double cutoff, Candidate kind, Candidate& best) {
    const double* scores = &memory_.places[kScore + lane];
    memory_.class_weights.assign(node_.totals.size(), 0.0);
    std::size_t first = 0;
    for (; scores[first * kPlace] < cutoff; ++first) {
      const std::uint32_t index = index_at(first, lane);
      memory_.class_weights[node_.local_labels[index]] += node_.weights[index];
    }
    std::size_t last = node_.size() - 2;
    while (scores[last * kPlace] < cutoff) --last;
    const std::span<Keyed> sorted(memory_.one_lane.data(), last + 2 - first);
    copy_lane(keys_ + first * stride_ + lane, stride_, tag_bits_, sorted);
    memory_.sweep.gaps(node_, sorted, memory_.class_weights, static_cast<std::uint32_t>(first),
                       kind, best);
  }

  const Node& node_;
  LaneMemory& memory_;
  const std::uint32_t* keys_;
  std::size_t stride_;
  unsigned tag_bits_;
};

BAGBLEND_SIMD_END
