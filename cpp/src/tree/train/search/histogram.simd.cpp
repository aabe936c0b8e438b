#include "tree/train/search/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "runtime/simd.hpp"
#include "tree/train/search/bin_screen.simd.hpp"
#include "tree/train/search/rank_cache.hpp"
#include "tree/train/search/rank_reader.simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// Finds the cells of a block of rows, then fetches the next block's ranks while adding to them.
template <std::size_t Width, bool Regression>
void fill_many(const Node& node, std::span<const std::uint32_t> columns, const Bins* bins,
               const Histogram& first) {
  using Cells = Vec<std::uint32_t, Width>;
  constexpr std::size_t kBlock = 64;
  const RankReader<Width> ranks_of(node, columns);
  const auto stride = static_cast<std::uint32_t>(first.stride);
  Cells shifts{};
  Cells missing_bins{};
  Cells starts{};
  for (std::size_t lane = 0; lane < columns.size(); ++lane) {
    shifts[lane] = bins[lane].shift;
    missing_bins[lane] = bins[lane].count;
    starts[lane] = static_cast<std::uint32_t>(lane * first.planes * stride);
  }
  const double mean = node.totals[1] / node.weight;
  double* sums = first.sums;
  double* target_sums = Regression ? first.plane(2) : nullptr;
  for (std::size_t start = 0; start < node.size(); start += kBlock) {
    const std::size_t count = std::min(kBlock, node.size() - start);
    const std::uint32_t* rows = &node.sample.rows[start];
    alignas(Cells) std::uint32_t cells[kBlock][Width];
    for (std::size_t index = 0; index < count; ++index) {
      const Cells row_bins = minimum(ranks_of(rows[index]) >> shifts, missing_bins);
      const std::size_t at = start + index;
      const std::uint32_t label =
          Regression ? node.weighted_targets[at] > mean * node.weights[at] : node.local_labels[at];
      store(cells[index], row_bins + starts + label * stride);
    }
    for (std::size_t index = 0; index < count; ++index) {
      if (start + kBlock + index < node.size()) ranks_of.prefetch(rows[kBlock + index]);
      const double weight = node.weights[start + index];
      const double target = Regression ? node.weighted_targets[start + index] : 0;
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < Width; ++lane) {
        if (lane == columns.size()) break;
        sums[cells[index][lane]] += weight;
        if constexpr (Regression) target_sums[cells[index][lane]] += target;
      }
    }
  }
}

// With so few columns, it is rows that fill the lanes.
template <std::size_t Columns, bool Regression>
void fill_few(const Node& node, const std::uint32_t* const* ranks, const Bins* bins,
              const Histogram& first) {
  constexpr std::size_t kBlock = 256;
  const auto stride = static_cast<std::uint32_t>(first.stride);
  const double mean = node.totals[1] / node.weight;
  double* sums = first.sums;
  double* target_sums = Regression ? first.plane(2) : nullptr;
  for (std::size_t start = 0; start < node.size(); start += kBlock) {
    const std::size_t count = std::min(kBlock, node.size() - start);
    const double* weights = &node.weights[start];
    const double* targets = Regression ? &node.weighted_targets[start] : nullptr;
    alignas(Words) std::uint32_t cells[Columns][kBlock];
    for (std::size_t column = 0; column < Columns; ++column) {
      const Bins own = bins[column];
      const auto origin = static_cast<std::uint32_t>(column * first.planes * stride);
      for_each_vector<kWordLanes>(count, [&](std::size_t index, std::size_t lanes) {
        const Words row_ranks = load_partial(ranks[column] + start + index, lanes);
        Words row_cells =
            origin + minimum((row_ranks >> own.shift) - own.skipped, Words{} + own.count);
        if constexpr (!Regression)
          row_cells += load_partial(node.local_labels + start + index, lanes) * stride;
        store(&cells[column][index], row_cells);
      });
    }
    for (std::size_t index = 0; index < count; ++index) {
      const double weight = weights[index];
      const double target = Regression ? targets[index] : 0;
      const std::size_t plane = Regression ? (target > mean * weight) * first.stride : 0;
      for (std::size_t column = 0; column < Columns; ++column) {
        sums[plane + cells[column][index]] += weight;
        if constexpr (Regression) target_sums[plane + cells[column][index]] += target;
      }
    }
  }
}

template <std::size_t Step = 1, std::size_t... Lane>
[[gnu::always_inline]] inline Reals running_sums(Reals values, std::index_sequence<Lane...> lanes) {
  if constexpr (Step < kRealLanes) {
    values += __builtin_shufflevector(Reals{}, values, (kRealLanes + Lane - Step)...);
    return running_sums<2 * Step>(values, lanes);
  } else {
    return values;
  }
}

}  // namespace

RankRange present_range(std::span<const std::uint32_t> ranks, std::uint32_t missing_rank) {
  // Taking one away sends the zeros past the end to the top, and adding one sends missing to zero.
  Words low = ~Words{};
  Words high{};
  for_each_vector<kWordLanes>(ranks.size(), [&](std::size_t first, std::size_t count) {
    const Words some = load_partial(&ranks[first], count);
    low = minimum(low, some - 1);
    high = maximum(high, (some + 1) & missing_rank);
  });
  return {fold<Fold::least>(low) + 1, std::max(fold<Fold::most>(high), 1U) - 1};
}

double furthest_target(const Node& node, double mean) {
  Reals furthest{};
  for_each_vector<kRealLanes>(node.size(), [&](std::size_t first, std::size_t count) {
    const Reals deviations = load_partial(&node.weighted_targets[first], count) /
                                 load_partial(&node.weights[first], count) -
                             mean;
    const Reals further = maximum(furthest, maximum(deviations, -deviations));
    furthest = first_lanes<double>(count) ? further : furthest;
  });
  return fold<Fold::most>(furthest);
}

void fill_from_ranks(const Node& node, std::span<const std::uint32_t* const> ranks,
                     const Bins* bins, const Histogram& first) {
  constexpr decltype(&fill_few<1, false>) kFills[2][kFewColumns] = {
      {fill_few<1, false>, fill_few<2, false>, fill_few<3, false>, fill_few<4, false>},
      {fill_few<1, true>, fill_few<2, true>, fill_few<3, true>, fill_few<4, true>}};
  kFills[node.is_regression()][ranks.size() - 1](node, ranks.data(), bins, first);
}

void fill_from_table(const Node& node, std::span<const std::uint32_t> columns, const Bins* bins,
                     const Histogram& first) {
  for (std::size_t done = 0; done < columns.size(); done += kWordLanes) {
    const auto some = columns.subspan(done, std::min(kWordLanes, columns.size() - done));
    Histogram histogram = first;
    histogram.sums = first.plane(done * first.planes);
    const auto narrow =
        node.is_regression() ? fill_many<kWordLanes / 2, true> : fill_many<kWordLanes / 2, false>;
    const auto wide =
        node.is_regression() ? fill_many<kWordLanes, true> : fill_many<kWordLanes, false>;
    (some.size() <= kWordLanes / 2 ? narrow : wide)(node, some, bins + done, histogram);
  }
}

void accumulate_bins(const Histogram& histogram) {
  for (std::size_t plane = 0; plane < histogram.planes; ++plane) {
    double* sums = histogram.plane(plane);
    const std::size_t bins = histogram.bins;
    Reals carried{};
    for (std::size_t bin = 0; bin < bins; bin += kRealLanes) {
      const Reals within = running_sums(load(sums + bin), std::make_index_sequence<kRealLanes>());
      store(sums + bin, carried + within);
      carried += within[kRealLanes - 1];
    }
  }
}

Peaks screen_bins(const Node& node, const Histogram& histogram, const Screen& screen) {
  return BinScreen(node, histogram, screen).run();
}

std::uint32_t next_bin_reaching(const Screen& screen, double cutoff, std::uint32_t bin,
                                std::uint32_t bins) {
  for (std::uint32_t skipped = bin % kRealLanes; bin < bins; skipped = 0) {
    const std::size_t first = bin - skipped;
    const Reals peaks = maximum(load(screen.gains + first), load(screen.bounds + first));
    const std::uint64_t reaching = mask_bits(peaks >= cutoff) >> skipped;
    if (reaching != 0) return bin + std::countr_zero(reaching);
    bin = first + kRealLanes;
  }
  return bins;
}

std::size_t find_ranks(std::span<const std::uint32_t> ranks, std::span<const RankRange> ranges,
                       Keyed* found) {
  Keyed* end = found;
  for (std::size_t start = 0; start < ranks.size(); start += 64) {
    std::uint64_t bits = 0;
    const std::size_t block = std::min<std::size_t>(64, ranks.size() - start);
    for_each_vector<kWordLanes>(block, [&](std::size_t first, std::size_t count) {
      const Words some = load_partial(&ranks[start + first], count);
      std::uint64_t inside = 0;
      for (const auto [low, high] : ranges) inside |= mask_bits(some - low <= high - low);
      bits |= (inside & ((1U << count) - 1)) << first;
    });
    for (; bits != 0; bits &= bits - 1) {
      const std::size_t index = start + std::countr_zero(bits);
      *end++ = keyed(ranks[index], index);
    }
  }
  return end - found;
}

BAGBLEND_SIMD_END
