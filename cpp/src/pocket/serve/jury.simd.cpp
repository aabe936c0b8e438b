#include "pocket/serve/jury.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "pocket/model/rounding.simd.hpp"
#include "pocket/serve/poll.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

[[gnu::always_inline]] inline void add_ballot(const Jury& jury, std::size_t group,
                                              const Ballot& ballot, double* sums) {
  const std::size_t first = group * kGroupSize;
  const std::size_t size = jury.size_of(group);
  if (jury.planes > 1) {
    const double* weights = &jury.weights[first];
    for (std::size_t lane = 0; lane < size; ++lane) sums[ballot.labels[lane]] += weights[lane];
  } else if (jury.quartets.empty()) {
    const int ayes = std::popcount(ballot.signs);
    sums[0] += static_cast<int>(size) - ayes;
    sums[1] += ayes;
  } else {
    const double* quartets = &jury.quartets[first / 4 * 16 * 2];
    Vec<double, 2> total{};
#pragma GCC unroll 16
    for (std::size_t quartet = 0; quartet < kGroupSize / 4; ++quartet) {
      total += load<double, 2>(quartets + (quartet * 16 + (ballot.signs >> 4 * quartet & 15U)) * 2);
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
void find_winners(const Jury& jury, Poll<T>& poll, Buffer<std::uint32_t>& open, double* sums) {
  const std::size_t classes = jury.classes;
  // By row: the most that wrong guesses can have added to a lead.
  Buffer<double> slack(open.size(), 0);
  for (std::size_t group = 0; group < jury.groups() && !open.empty(); ++group) {
    poll.ask(group, open, false, [&](std::size_t row, const Ballot& ballot) {
      add_ballot(jury, group, ballot, sums + row * classes);
      slack[row] += 2 * jury.heaviest[group] * std::popcount(ballot.doubts);
    });
    // No lead is safe before half of the weight has voted.
    const double safe_lead = jury.safe_leads[group];
    const bool is_last = group + 1 == jury.groups();
    if (!is_last && 2 * safe_lead > jury.total_weight) continue;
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
void sum_votes_on(const Jury& jury, const MatrixView<T>& view, Need need, double* sums, Job& job) {
  const std::size_t classes = jury.classes;
  std::fill_n(sums, view.rows * classes, 0.0);
  Buffer<std::uint32_t> open(view.rows);
  std::iota(open.begin(), open.end(), 0U);
  Poll<T> poll(jury, view, open, job);
  if (need == Need::winner) {
    find_winners(jury, poll, open, sums);
    for (const std::uint32_t row : open) std::fill_n(sums + row * classes, classes, 0.0);
  }
  for (std::size_t group = 0; group < jury.groups() && !open.empty(); ++group) {
    poll.ask(group, open, true, [&](std::size_t row, const Ballot& ballot) {
      add_ballot(jury, group, ballot, sums + row * classes);
    });
  }
}

template <class T>
void list_votes_on(const Jury& jury, const MatrixView<T>& view, std::size_t first_row,
                   VoteSink sink, Job& job) {
  Buffer<std::uint32_t> rows(view.rows);
  std::iota(rows.begin(), rows.end(), 0U);
  Poll<T> poll(jury, view, rows, job);
  for (std::size_t group = 0; group < jury.groups(); ++group) {
    poll.ask(group, rows, true, [&](std::size_t row, Ballot& ballot) {
      if (jury.planes == 1) spell_out_signs(ballot);
      sink(first_row + row, group * kGroupSize, {ballot.labels, jury.size_of(group)});
    });
  }
}

}  // namespace

double seat_group(Jury& jury, std::size_t group) {
  const std::size_t stride = jury.axes.stride();
  const std::size_t size = jury.size_of(group);
  Buffer<double> planes;
  Buffer<std::int16_t> rounded(stride);
  double worst = 0;
  for (std::size_t lane = 0; lane < size; ++lane) {
    jury.members[group * kGroupSize + lane]->spread_planes(jury.axes, planes);
    double widest = 0;
    for (std::size_t plane = 0; plane < jury.planes; ++plane) {
      widest = maximum(widest, span_squared(&planes[plane * stride], stride));
    }
    const double stretch = stretch_for(widest);
    for (std::size_t plane = 0; plane < jury.planes; ++plane) {
      worst = maximum(worst, round_to(rounded.data(), &planes[plane * stride], stride, stretch));
      std::int16_t* panel = &jury.panels[jury.panel_start(group, plane)];
      for (std::size_t pair = 0; pair < jury.layout.pairs; ++pair) {
        std::copy_n(&rounded[2 * pair], 2, panel + 2 * (pair * kGroupSize + lane));
      }
    }
  }
  for (std::size_t plane = 0; plane < jury.planes; ++plane) {
    write_panel_offsets<kGroupSize>(jury.layout, &jury.panels[jury.panel_start(group, plane)]);
  }
  return std::sqrt(worst);
}

void sum_votes(const Jury& jury, const Features& block, Need need, double* sums, Job& job) {
  block.visit([&](const auto& view) { sum_votes_on(jury, view, need, sums, job); });
}

void list_votes(const Jury& jury, const Features& block, std::size_t first_row, VoteSink sink,
                Job& job) {
  block.visit([&](const auto& view) { list_votes_on(jury, view, first_row, sink, job); });
}

BAGBLEND_SIMD_END
