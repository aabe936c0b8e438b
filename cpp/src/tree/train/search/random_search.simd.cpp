#include "tree/train/search/random_search.hpp"

#include <algorithm>
#include <array>

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"
#include "tree/train/search/rank_reader.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// One sum for each of a vector of columns. `left` is all ones in the lanes that take the term.

struct CountLanes {
  Words sums{};

  [[gnu::always_inline]] void add(Words left, std::uint32_t term) {
    sums += left & broadcast(term);
  }
  [[gnu::always_inline]] void write(double* target) const {
    store(target, low_reals(sums));
    store(target + kRealLanes, high_reals(sums));
  }
};

struct RealLanes {
  Reals low{};
  Reals high{};

  [[gnu::always_inline]] void add(Words left, double term) {
    low = add_product(low, low_reals(-left), broadcast(term));
    high = add_product(high, high_reals(-left), broadcast(term));
  }
  [[gnu::always_inline]] void write(double* target) const {
    store(target, low);
    store(target + kRealLanes, high);
  }
};

// Takes up to a vector of columns. Missing has every bit of a rank set, so adding 1 moves it from
// the top of the order to the bottom.
class RandomLanes {
 public:
  RandomLanes(const Node& node, RandomMemory& memory) : node_(node), memory_(memory) {
    if (memory.ranks.size() < node.size() * kWordLanes)
      memory.ranks.resize(node.size() * kWordLanes);
    memory.left.resize(node.totals.size());
    memory.lane_sums.resize(node.totals.size() * kWordLanes);
  }

  void search(std::span<const std::uint32_t> columns, Candidate& best) {
    read_ranks(columns);
    std::array<Candidate, kWordLanes> splits;
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      splits[lane] = draw_split(node_.seed, columns[lane], lowest_[lane], highest_[lane]);
      shifts_[lane] = splits[lane].missing_left ? 1 : 0;
      limits_[lane] = splits[lane].position + shifts_[lane];
    }
    if (node_.is_regression()) {
      sum_targets();
    } else if (node_.has_real_weights) {
      sum_classes<RealLanes>(node_.weights.data());
    } else {
      sum_classes<CountLanes>(node_.sample.counts.data());
    }
    const Words counts = node_.min_count > 0 ? count_left_sides() : Words{};
    for (std::size_t lane = 0; lane < columns.size(); ++lane) {
      for (std::size_t sum = 0; sum < memory_.left.size(); ++sum) {
        memory_.left[sum] = memory_.lane_sums[sum * kWordLanes + lane];
      }
      const SplitSides sides{memory_.left, node_.totals, weight_in(node_.criterion, memory_.left),
                             node_.weight};
      if (!node_.allows(sides, counts[lane])) continue;
      splits[lane].score = split_score(node_.criterion, sides, best.score);
      if (splits[lane].beats(best, node_.seed)) best = splits[lane];
    }
  }

 private:
  void read_ranks(std::span<const std::uint32_t> columns) {
    const RankReader<kWordLanes> ranks_of(node_, columns);
    const std::span<const std::uint32_t> rows = node_.sample.rows;
    std::uint32_t* copy = memory_.ranks.data();
    Words lowest = ~Words{};
    Words above_highest{};
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const Words ranks = ranks_of(rows[index]);
      store(copy + index * kWordLanes, ranks);
      lowest = minimum(lowest, ranks);
      above_highest = maximum(above_highest, ranks + 1);
    }
    lowest_ = lowest;
    highest_ = above_highest - 1;
  }

  [[nodiscard, gnu::always_inline]] Words goes_left(std::size_t index) const {
    return reinterpret<Words>(load(&memory_.ranks[index * kWordLanes]) + shifts_ <= limits_);
  }

  void sum_targets() {
    RealLanes weight;
    RealLanes target;
    for (std::size_t index = 0; index < node_.size(); ++index) {
      weight.add(goes_left(index), node_.weights[index]);
      target.add(goes_left(index), node_.weighted_targets[index]);
    }
    weight.write(&memory_.lane_sums[0]);
    target.write(&memory_.lane_sums[kWordLanes]);
  }

  template <class Lanes, class Weight>
  void sum_classes(const Weight* weights) {
    const std::uint32_t* labels = node_.local_labels;
    double* const sums = memory_.lane_sums.data();
    // Two classes fit in registers.
    if (node_.totals.size() == 2) {
      Lanes first;
      Lanes second;
      for (std::size_t index = 0; index < node_.size(); ++index) {
        const Words left = goes_left(index);
        const auto is_first = reinterpret<Words>(broadcast(labels[index]) == 0);
        first.add(left & is_first, weights[index]);
        second.add(left & ~is_first, weights[index]);
      }
      first.write(sums);
      return second.write(sums + kWordLanes);
    }
    std::ranges::fill(memory_.lane_sums, 0);
    for (std::size_t index = 0; index < node_.size(); ++index) {
      double* const own = sums + labels[index] * kWordLanes;
      RealLanes lanes{load(own), load(own + kRealLanes)};
      lanes.add(goes_left(index), weights[index]);
      lanes.write(own);
    }
  }

  [[nodiscard]] Words count_left_sides() const {
    CountLanes counts;
    for (std::size_t index = 0; index < node_.size(); ++index) {
      counts.add(goes_left(index), node_.count_of(index));
    }
    return counts.sums;
  }

  const Node& node_;
  RandomMemory& memory_;
  // Of the ranks that are present.
  Words lowest_{};
  Words highest_{};
  // A row goes left if its rank + shift is at most the limit.
  Words shifts_{};
  Words limits_{};
};

}  // namespace

void search_random_lanes(const Node& node, std::span<const std::uint32_t> columns,
                         RandomMemory& memory, RankCache& cache, Candidate& best) {
  RandomLanes lanes(node, memory);
  for_each_vector<kWordLanes>(columns.size(), [&](std::size_t first, std::size_t count) {
    lanes.search(columns.subspan(first, count), best);
    if (node.size() > kRowsPerCheckpoint) node.job->checkpoint();
  });
  // The partition need not gather the winner's ranks again, if they are still here.
  const auto last = columns.subspan((columns.size() - 1) / kWordLanes * kWordLanes);
  const std::size_t lane = std::ranges::find(last, best.column) - last.begin();
  if (lane == last.size()) return;
  std::uint32_t* const ranks = cache.reserve(node, best.column);
  const std::uint32_t* const source = &memory.ranks[lane];
  for (std::size_t index = 0, size = node.size(); index < size; ++index)
    ranks[index] = source[index * kWordLanes];
}

BAGBLEND_SIMD_END
