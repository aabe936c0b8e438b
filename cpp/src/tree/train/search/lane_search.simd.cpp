#include "tree/train/search/lane_search.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/simd.hpp"
#include "tree/train/search/lane_scores.simd.hpp"
#include "tree/train/search/lane_screen.simd.hpp"
#include "tree/train/search/rank_reader.simd.hpp"
#include "tree/train/search/sorting_network.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

enum class Scoring : std::uint8_t { two_classes, targets, screen, sweep };

Scoring choose_scoring(const Node& node, unsigned tag_bits) {
  // A place in a sorted lane counts the rows before it, but not their repeats.
  if (node.direction != 0 || (node.min_count > 0 && node.counts_repeats)) return Scoring::sweep;
  switch (node.criterion) {
    case Criterion::squared_error:
      return Scoring::targets;
    case Criterion::gini:
      return TwoClassLanes::supports(node, tag_bits) ? Scoring::two_classes : Scoring::screen;
    case Criterion::entropy:
      // The sweep looks up the logarithms of counts, which beats computing only two at a time.
      return kRealLanes == 2 && !node.has_real_weights ? Scoring::sweep : Scoring::screen;
    case Criterion::error:
      return Scoring::screen;
    default:
      return Scoring::sweep;
  }
}

class LaneSearch {
 public:
  LaneSearch(const Node& node, LaneMemory& memory, Candidate& best)
      : node_(node),
        memory_(memory),
        best_(best),
        tag_bits_(32 - node.columns->rank_bits()),
        tag_mask_(~0U >> node.columns->rank_bits()),
        scoring_(choose_scoring(node, tag_bits_)) {
    const std::size_t room = std::bit_ceil(std::max(node.size(), kSortBlock));
    if (memory.tags.size() < room) {
      memory.tags.resize(room);
      memory.one_lane.resize(room);
      memory.keys.resize(room * kWordLanes);
    }
    const bool by_class = scoring_ == Scoring::two_classes;
    for (std::uint32_t index = 0; index < node.size(); ++index) {
      memory.tags[index] = by_class ? TwoClassLanes::tag(node, index) : index;
    }
  }

  // Takes up to Width columns.
  template <std::size_t Width>
  void search(std::span<const std::uint32_t> columns) {
    using Keys = Vec<std::uint32_t, Width>;
    auto* keys = reinterpret_cast<Keys*>(memory_.keys.data());
    read_keys<Width>(columns, keys);
    sort_lanes(keys, node_.size());
    if (scoring_ == Scoring::sweep) return sweep_lanes(columns, Width);
    score_lanes<Width>(columns, false);

    const std::uint32_t* last = &memory_.keys[(node_.size() - 1) * Width];
    bool has_missing = false;
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      has_missing |= last[lane] >= ~tag_mask_;
    }
    if (!has_missing) return;
    // Rank 0 puts the missing rows on the left of every gap.
    for (std::size_t place = 0; place < node_.size(); ++place) {
      keys[place] = keys[place] >= ~tag_mask_ ? keys[place] & tag_mask_ : keys[place];
    }
    sort_lanes(keys, node_.size());
    score_lanes<Width>(columns, true);
  }

 private:
  template <std::size_t Width>
  void read_keys(std::span<const std::uint32_t> columns, Vec<std::uint32_t, Width>* keys) const {
    const RankReader<Width> ranks_of(node_, columns);
    const std::span<const std::uint32_t> rows = node_.sample.rows;
    const std::uint32_t* tags = memory_.tags.data();
    const unsigned tag_bits = tag_bits_;
    for (std::size_t index = 0; index < rows.size(); ++index) {
      keys[index] = ranks_of(rows[index]) << tag_bits | tags[index];
    }
  }

  void sweep_lanes(std::span<const std::uint32_t> columns, std::size_t width) {
    const std::span<Keyed> sorted(memory_.one_lane.data(), node_.size());
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      copy_lane(&memory_.keys[lane], width, tag_bits_, sorted);
      memory_.sweep.column(node_, sorted, columns[lane], best_);
    }
  }

  // A vector of doubles holds half as many lanes as one of keys.
  template <std::size_t Width>
  void score_lanes(std::span<const std::uint32_t> columns, bool missing_left) {
    for (std::size_t first = 0; first < columns.size(); first += kRealLanes) {
      const auto some = columns.subspan(first, std::min(kRealLanes, columns.size() - first));
      const std::uint32_t* keys = &memory_.keys[first];
      if (scoring_ == Scoring::two_classes) {
        walk<Width>(TwoClassLanes{node_}, keys, some, missing_left);
      } else if (scoring_ == Scoring::targets) {
        walk<Width>(TargetLanes{node_}, keys, some, missing_left);
      } else {
        LaneScreen(node_, memory_, keys, Width, tag_bits_).search(some, missing_left, best_);
      }
    }
  }

  // Offers the best gap of each of these columns. A column's keys lie Width apart.
  template <std::size_t Width, class Lanes>
  void walk(Lanes lanes, const std::uint32_t* keys, std::span<const std::uint32_t> columns,
            bool missing_left) {
    constexpr double kNone = -std::numeric_limits<double>::infinity();
    const unsigned tag_bits = tag_bits_;
    const std::uint32_t tag_mask = tag_mask_;
    const Reals weight = broadcast(node_.weight);
    const Reals min_weight = broadcast(node_.min_weight);
    Reals best_scores = broadcast(kNone);
    Reals best_ranks{};
    const std::size_t skipped = forbidden_gaps(node_) * Width;
    for (std::size_t at = 0; at < skipped; at += Width) lanes.move_left(keys + at, tag_mask);
    Reals ranks = ranks_at(keys + skipped, tag_bits);
    for (std::size_t at = skipped; at < (node_.size() - 1) * Width - skipped; at += Width) {
      lanes.move_left(keys + at, tag_mask);
      const Reals next = ranks_at(keys + at + Width, tag_bits);
      const Reals right = weight - lanes.left;
      const Reals room = room_at_gap(ranks, next, lanes.left, right, min_weight);
      const Reals scores = room >= min_weight ? lanes.score(right) : broadcast(kNone);
      best_ranks = scores > best_scores ? ranks : best_ranks;
      best_scores = maximum(scores, best_scores);
      ranks = next;
    }

    double top = std::max(best_.score, std::numeric_limits<double>::lowest());
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      top = std::max<double>(top, best_scores[lane]);
    }
    std::uint64_t tied = mask_bits(best_scores == top) & ((1U << columns.size()) - 1);
    for (; tied != 0; tied &= tied - 1) {
      const int lane = std::countr_zero(tied);
      const Candidate candidate{top, columns[lane], static_cast<std::uint32_t>(best_ranks[lane]),
                                missing_left};
      if (candidate.beats(best_, node_.seed)) best_ = candidate;
    }
  }

  const Node& node_;
  LaneMemory& memory_;
  Candidate& best_;
  unsigned tag_bits_;
  std::uint32_t tag_mask_;
  Scoring scoring_;
};

}  // namespace

void search_lanes(const Node& node, std::span<const std::uint32_t> columns, LaneMemory& memory,
                  Candidate& best) {
  LaneSearch search(node, memory, best);
  while (columns.size() > kRealLanes) {
    const std::size_t taken = std::min(kWordLanes, columns.size());
    search.search<kWordLanes>(columns.first(taken));
    columns = columns.subspan(taken);
  }
  if (!columns.empty()) search.search<kRealLanes>(columns);
}

BAGBLEND_SIMD_END
