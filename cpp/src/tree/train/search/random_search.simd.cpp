#include "tree/train/search/random_search.hpp"

#include <algorithm>
#include <array>

#include "runtime/simd.hpp"
#include "tree/train/partial_vectors.simd.hpp"
#include "tree/train/search/rank_reader.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// A double for each of a vector of columns.
struct WideReals {
  Reals low{};
  Reals high{};

  [[gnu::always_inline]] void add(const WideReals& ones_or_zeros, double term) {
    low = add_product(low, ones_or_zeros.low, broadcast(term));
    high = add_product(high, ones_or_zeros.high, broadcast(term));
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
    sum_left_sides();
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

  // 1 in the lanes where the row goes left, else 0.
  [[nodiscard, gnu::always_inline]] Words goes_left(std::size_t index) const {
    const Words ranks = load(&memory_.ranks[index * kWordLanes]);
    return reinterpret<Words>(ranks + shifts_ <= limits_) & 1U;
  }
  [[nodiscard, gnu::always_inline]] WideReals goes_left_as_reals(std::size_t index) const {
    const Words left = goes_left(index);
    return {low_reals(left), high_reals(left)};
  }

  // Two sums fit in registers; more are added in memory.
  void sum_left_sides() {
    auto* sums = reinterpret_cast<WideReals*>(memory_.lane_sums.data());
    const double* weights = node_.weights.data();
    if (node_.totals.size() > 2) {
      std::fill_n(sums, node_.totals.size(), WideReals{});
      for (std::size_t index = 0; index < node_.size(); ++index) {
        sums[node_.local_labels[index]].add(goes_left_as_reals(index), weights[index]);
      }
      return;
    }
    const bool regression = node_.is_regression();
    WideReals all;
    WideReals second;
    for (std::size_t index = 0; index < node_.size(); ++index) {
      const WideReals left = goes_left_as_reals(index);
      all.add(left, weights[index]);
      second.add(left, regression ? node_.weighted_targets[index]
                                  : weights[index] * node_.local_labels[index]);
    }
    sums[0] = regression ? all : WideReals{all.low - second.low, all.high - second.high};
    sums[1] = second;
  }

  [[nodiscard]] Words count_left_sides() const {
    Words counts{};
    for (std::size_t index = 0; index < node_.size(); ++index) {
      counts += -goes_left(index) & node_.count_of(index);
    }
    return counts;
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
                         RandomMemory& memory, Candidate& best) {
  RandomLanes lanes(node, memory);
  for_each_vector<kWordLanes>(columns.size(), [&](std::size_t first, std::size_t count) {
    lanes.search(columns.subspan(first, count), best);
    if (node.size() > kRowsPerCheckpoint) node.job->checkpoint();
  });
}

BAGBLEND_SIMD_END
