#include "tree/train/lane_search.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/lane_scores.simd.hpp"
#include "tree/train/lane_screen.simd.hpp"
#include "tree/train/sorting_network.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

enum class Method : std::uint8_t { two_classes, many_classes, targets, screen, sweep };

class LaneSearch {
 public:
  LaneSearch(const RankedTable& table, const Node& node, LaneMemory& memory, Candidate& best)
      : table_(table),
        node_(node),
        memory_(memory),
        best_(best),
        tag_bits_(32 - table.rank_bits()),
        tag_mask_(~0U >> table.rank_bits()),
        slot_bits_(std::bit_width(node.totals.size() - 1)),
        method_(choose_method()) {
    const std::size_t room = std::bit_ceil(std::max(node.size(), kSortBlock));
    if (memory.tags.size() < room) {
      memory.tags.resize(room);
      memory.one_lane.resize(room);
      memory.keys.resize(room * kWordLanes);
      memory.class_before.resize(room * kWordLanes);
      memory.class_total.resize(room * kWordLanes);
    }
    const bool by_class = method_ == Method::two_classes || method_ == Method::many_classes;
    for (std::uint32_t index = 0; index < node.size(); ++index) {
      memory.tags[index] =
          by_class ? node.samples.counts[index] << slot_bits_ | node.slots[index] : index;
    }
  }

  // Takes up to Width columns.
  template <std::size_t Width>
  void search(std::span<const std::uint32_t> columns) {
    using Keys = Vec<std::uint32_t, Width>;
    auto* keys = reinterpret_cast<Keys*>(memory_.keys.data());
    read_keys<Width>(columns, keys);
    sort_lanes(keys, node_.size());
    if (method_ == Method::sweep) return sweep_lanes(columns, Width);
    score_lanes<Width>(columns, false);

    const std::uint32_t* last = &memory_.keys[(node_.size() - 1) * Width];
    bool has_missing = false;
    for (std::size_t lane = 0; lane < columns.size(); ++lane)
      has_missing |= last[lane] >= ~tag_mask_;
    if (!has_missing) return;
    // Rank 0 puts the missing rows on the left of every gap.
    for (std::size_t place = 0; place < node_.size(); ++place) {
      keys[place] = keys[place] >= ~tag_mask_ ? keys[place] & tag_mask_ : keys[place];
    }
    sort_lanes(keys, node_.size());
    score_lanes<Width>(columns, true);
  }

 private:
  [[nodiscard]] Method choose_method() const {
    if (node_.needs_counts()) return Method::sweep;
    if (node_.is_regression()) return Method::targets;
    // Their squares do not fit in a double.
    if (node_.has_real_weights) return Method::screen;
    // The sweep looks up the logarithms of counts, which beats computing only two at a time.
    if (node_.criterion == Criterion::entropy && kRealLanes == 2) return Method::sweep;
    const bool fits = std::bit_width(node_.largest_count) + slot_bits_ <= tag_bits_ &&
                      node_.count <= kMostRowsForLaneGini;
    if (node_.criterion != Criterion::gini || !fits) return Method::screen;
    return node_.totals.size() == 2 ? Method::two_classes : Method::many_classes;
  }

  template <std::size_t Width>
  void read_keys(std::span<const std::uint32_t> columns, Vec<std::uint32_t, Width>* keys) const {
    const RankReader<Width> ranks_of(node_.ranks, columns);
    const std::span<const std::uint32_t> rows = node_.samples.rows;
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
      memory_.sweep.column(node_, sorted, columns[lane], table_.missing_rank(), best_);
    }
  }

  template <std::size_t Width>
  void score_lanes(std::span<const std::uint32_t> columns, bool missing_left) {
    const std::uint32_t* keys = memory_.keys.data();
    double squares = 0;
    if (method_ == Method::many_classes) {
      count_classes<Width>(columns.size());
      for (const double total : node_.totals) squares += total * total;
    }
    for (std::size_t first = 0; first < columns.size(); first += kRealLanes) {
      if (method_ == Method::two_classes) {
        walk<Width>(TwoClassLanes{node_, keys, tag_mask_}, columns, first, missing_left);
      } else if (method_ == Method::many_classes) {
        walk<Width>(ManyClassLanes{memory_, tag_mask_, slot_bits_, broadcast(squares)}, columns,
                    first, missing_left);
      } else if (method_ == Method::screen) {
        LaneScreen(node_, memory_, keys + first, Width, tag_bits_)
            .search(columns.subspan(first, std::min(kRealLanes, columns.size() - first)),
                    missing_left, best_);
      } else {
        walk<Width>(TargetLanes{node_, keys, tag_mask_}, columns, first, missing_left);
      }
    }
  }

  // Fills class_before and class_total.
  template <std::size_t Width>
  void count_classes(std::size_t lanes) {
    using Counts = Vec<std::int32_t, Width>;
    const std::size_t classes = node_.totals.size();
    const std::size_t size = node_.size();
    const unsigned slot_bits = slot_bits_;
    const std::uint32_t slot_mask = (1U << slot_bits) - 1;
    const std::uint32_t tag_mask = tag_mask_;
    const std::uint32_t* keys = memory_.keys.data();
    std::int32_t* before = memory_.class_before.data();
    std::int32_t* total = memory_.class_total.data();
    memory_.class_seen.assign(classes * (Width + 1), 0);
    std::int32_t* seen = memory_.class_seen.data();
    std::int32_t* totals = seen + classes * Width;
    std::copy(node_.totals.begin(), node_.totals.end(), totals);

    for (std::size_t at = 0; at < size * Width; at += Width) {
      if (classes <= 2 * lanes) {
        const auto tags = reinterpret<Counts>(load<std::uint32_t, Width>(keys + at) & tag_mask);
        const Counts slots = tags & static_cast<std::int32_t>(slot_mask);
        const Counts counts = tags >> slot_bits;
        Counts befores{};
        Counts wholes{};
        Counts slot{};
        for (std::size_t label = 0; label < classes; ++label, slot += 1) {
          const Counts so_far = load<std::int32_t, Width>(seen + label * Width);
          befores = slots == slot ? so_far : befores;
          wholes = slots == slot ? Counts{} + totals[label] : wholes;
          store(seen + label * Width, slots == slot ? so_far + counts : so_far);
        }
        store(before + at, befores);
        store(total + at, wholes);
        continue;
      }
      store(before + at, Counts{});
      store(total + at, Counts{});
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const std::uint32_t tag = keys[at + lane] & tag_mask;
        std::int32_t& so_far = seen[(tag & slot_mask) * Width + lane];
        total[at + lane] = totals[tag & slot_mask];
        before[at + lane] = std::exchange(so_far, so_far + static_cast<int>(tag >> slot_bits));
      }
    }
  }

  // Offers the best gap of each lane from `first` on that a vector of doubles holds.
  template <std::size_t Width, class Lanes>
  void walk(Lanes lanes, std::span<const std::uint32_t> columns, std::size_t first,
            bool missing_left) {
    constexpr double kNone = -std::numeric_limits<double>::infinity();
    const std::uint32_t* keys = memory_.keys.data();
    const unsigned tag_bits = tag_bits_;
    const Reals weight = broadcast(node_.weight);
    const Reals min_leaf = broadcast<double>(node_.min_leaf);
    Reals best_scores = broadcast(kNone);
    Reals best_ranks{};
    Reals ranks = ranks_at(keys + first, tag_bits);
    for (std::size_t at = first; at < (node_.size() - 1) * Width; at += Width) {
      lanes.add(at);
      const Reals next = ranks_at(keys + at + Width, tag_bits);
      const Reals right = weight - lanes.left;
      const Reals room = room_at_gap(ranks, next, lanes.left, right, min_leaf);
      const Reals scores = room >= min_leaf ? lanes.score(right) : broadcast(kNone);
      best_ranks = scores > best_scores ? ranks : best_ranks;
      best_scores = maximum(scores, best_scores);
      ranks = next;
    }

    const std::size_t used = std::min(kRealLanes, columns.size() - first);
    double top = std::max(best_.score, std::numeric_limits<double>::lowest());
    for (std::size_t lane = 0; lane < used; ++lane) top = std::max<double>(top, best_scores[lane]);
    std::uint64_t tied = mask_bits(best_scores == top) & ((1U << used) - 1);
    for (; tied != 0; tied &= tied - 1) {
      const int lane = std::countr_zero(tied);
      const Candidate candidate{top, columns[first + lane],
                                static_cast<std::uint32_t>(best_ranks[lane]), missing_left};
      if (candidate.beats(best_, node_.key)) best_ = candidate;
    }
  }

  const RankedTable& table_;
  const Node& node_;
  LaneMemory& memory_;
  Candidate& best_;
  unsigned tag_bits_;
  std::uint32_t tag_mask_;
  unsigned slot_bits_;
  Method method_;
};

}  // namespace

void search_lanes(const RankedTable& table, const Node& node,
                  std::span<const std::uint32_t> columns, LaneMemory& memory, Candidate& best) {
  LaneSearch search(table, node, memory, best);
  while (columns.size() > kRealLanes) {
    const std::size_t taken = std::min(kWordLanes, columns.size());
    search.search<kWordLanes>(columns.first(taken));
    columns = columns.subspan(taken);
  }
  if (!columns.empty()) search.search<kRealLanes>(columns);
}

BAGBLEND_SIMD_END
