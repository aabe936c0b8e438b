#include "pocket/serve/packed_pockets.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "pocket/model/rounding.simd.hpp"
#include "pocket/serve/block_voter.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

[[gnu::always_inline]] inline void add_votes(const PackedPockets& packed, std::size_t group,
                                             const GroupVotes& votes, double* sums) {
  const std::size_t first = group * kGroupSize;
  const std::size_t size = packed.size_of(group);
  if (packed.planes > 1) {
    const double* weights = &packed.weights[first];
    for (std::size_t lane = 0; lane < size; ++lane) sums[votes.labels[lane]] += weights[lane];
  } else if (packed.weights_by_votes.empty()) {
    const int positives = std::popcount(votes.signs);
    sums[0] += static_cast<int>(size) - positives;
    sums[1] += positives;
  } else {
    const double* weights_by_votes = &packed.weights_by_votes[first / 4 * 16 * 2];
    Vec<double, 2> total{};
#pragma GCC unroll 16
    for (std::size_t four = 0; four < kGroupSize / 4; ++four) {
      total +=
          load<double, 2>(weights_by_votes + (four * 16 + (votes.signs >> 4 * four & 15U)) * 2);
    }
    store(sums, load<double, 2>(sums) + total);
  }
}

double lead_of(const double* sums, std::size_t classes) {
  double first = maximum(sums[0], sums[1]);
  double second = minimum(sums[0], sums[1]);
  for (std::size_t label = 2; label < classes; ++label) {
    second = maximum(second, minimum(first, sums[label]));
    first = maximum(first, sums[label]);
  }
  return first - second;
}

// Sums guessed votes until a row's winner is certain whatever the guesses are worth. Leaves in
// `open` the rows whose winner hangs on a guess.
template <class T>
void find_winners(const PackedPockets& packed, BlockVoter<T>& voter, Buffer<std::uint32_t>& open,
                  double* sums) {
  const std::size_t classes = packed.classes;
  // By row: the most that wrong guesses can have added to a lead.
  Buffer<double> slack(open.size(), 0);
  for (std::size_t group = 0; group < packed.groups() && !open.empty(); ++group) {
    voter.vote(group, open, false, [&](std::size_t row, const GroupVotes& votes) {
      add_votes(packed, group, votes, sums + row * classes);
      slack[row] += 2 * packed.heaviest[group] * std::popcount(votes.doubts);
    });
    // No lead is safe before half of the weight has voted.
    const double safe_lead = packed.safe_leads[group];
    const bool is_last = group + 1 == packed.groups();
    if (!is_last && 2 * safe_lead > packed.total_weight) continue;
    std::size_t kept = 0;
    for (const std::uint32_t row : open) {
      const bool is_safe = lead_of(sums + row * classes, classes) > safe_lead + slack[row];
      open[kept] = row;
      kept += std::size_t{!is_safe} & std::size_t{!is_last || slack[row] > 0};
    }
    open.resize(kept);
  }
}

template <class T>
void sum_votes_on(const PackedPockets& packed, const MatrixView<T>& view, Need need, double* sums,
                  Job& job) {
  const std::size_t classes = packed.classes;
  std::fill_n(sums, view.rows * classes, 0.0);
  Buffer<std::uint32_t> open(view.rows);
  std::iota(open.begin(), open.end(), 0U);
  BlockVoter<T> voter(packed, view, open, job);
  if (need == Need::winner) {
    find_winners(packed, voter, open, sums);
    for (const std::uint32_t row : open) std::fill_n(sums + row * classes, classes, 0.0);
  }
  for (std::size_t group = 0; group < packed.groups() && !open.empty(); ++group) {
    voter.vote(group, open, true, [&](std::size_t row, const GroupVotes& votes) {
      add_votes(packed, group, votes, sums + row * classes);
    });
  }
}

template <class T>
void list_votes_on(const PackedPockets& packed, const MatrixView<T>& view, LeafSink take,
                   Job& job) {
  Buffer<std::uint32_t> rows(view.rows);
  std::iota(rows.begin(), rows.end(), 0U);
  BlockVoter<T> voter(packed, view, rows, job);
  // A power of two would crowd a row's votes into one cache set.
  const std::size_t stride = round_up(view.rows, 32) + 16;
  Buffer<std::uint32_t> labels(packed.size_of(0) * stride);
  Buffer<std::uint64_t> signs(view.rows);
  for (std::size_t group = 0; group < packed.groups(); ++group) {
    const std::size_t size = packed.size_of(group);
    voter.vote(group, rows, true, [&](std::size_t row, const GroupVotes& votes) {
      signs[row] = votes.signs;
      if (packed.planes == 1) return;
      for (std::size_t lane = 0; lane < size; ++lane)
        labels[lane * stride + row] = votes.labels[lane];
    });
    for (std::size_t lane = 0; lane < size; ++lane) {
      if (packed.planes == 1) {
        std::ranges::transform(signs, labels.begin(), [lane](std::uint64_t bits) {
          return static_cast<std::uint32_t>(bits >> lane & 1U);
        });
      }
      take(group * kGroupSize + lane, &labels[packed.planes == 1 ? 0 : lane * stride]);
    }
  }
}

}  // namespace

double pack_group(PackedPockets& packed, std::size_t group) {
  const std::size_t stride = packed.axes.stride();
  const std::size_t size = packed.size_of(group);
  Buffer<double> planes;
  Buffer<std::int16_t> rounded(stride);
  double worst = 0;
  for (std::size_t lane = 0; lane < size; ++lane) {
    packed.members[group * kGroupSize + lane]->spread_planes(packed.axes, planes);
    double widest = 0;
    for (std::size_t plane = 0; plane < packed.planes; ++plane) {
      widest = maximum(widest, span_squared(&planes[plane * stride], stride));
    }
    const double stretch = stretch_for(widest);
    for (std::size_t plane = 0; plane < packed.planes; ++plane) {
      worst = maximum(worst, round_to(rounded.data(), &planes[plane * stride], stride, stretch));
      std::int16_t* panel = &packed.panels[packed.panel_start(group, plane)];
      for (std::size_t pair = 0; pair < packed.pairs; ++pair) {
        std::copy_n(&rounded[2 * pair], 2, panel + 2 * (pair * kGroupSize + lane));
      }
    }
  }
  return std::sqrt(worst);
}

void sum_votes(const PackedPockets& packed, const Features& block, Need need, double* sums,
               Job& job) {
  block.visit([&](const auto& view) { sum_votes_on(packed, view, need, sums, job); });
}

void list_votes(const PackedPockets& packed, const Features& block, LeafSink take, Job& job) {
  block.visit([&](const auto& view) { list_votes_on(packed, view, take, job); });
}

BAGBLEND_SIMD_END
