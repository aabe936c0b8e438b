#include "learners/pocket/jury.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "learners/pocket/rounding.simd.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

// In values of one member's planes.
constexpr std::size_t kWorkBetweenChecks = std::size_t{1} << 18U;
constexpr std::int32_t kLowestScore = std::numeric_limits<std::int32_t>::min();

// A group's votes on one row.
struct Ballot {
  // Bit i is set if the screen is sure of member i.
  std::uint64_t sure;
  // Two classes: bit i is member i's vote.
  std::uint64_t signs;
  // More classes.
  alignas(64) std::int32_t labels[kGroupSize];
};

void spell_out_signs(Ballot& ballot) {
  Ints bits{};
  for (std::size_t lane = 0; lane < kInts; ++lane) bits[lane] = 1 << lane;
  for (std::size_t first = 0; first < kGroupSize; first += kInts) {
    store(ballot.labels + first, -((bits & static_cast<std::int32_t>(ballot.signs >> first)) != 0));
  }
}

// The jury's votes on one block of rows.
template <class T>
class Poll {
 public:
  // `rows` lists every row, in order.
  Poll(const Jury& jury, const MatrixView<T>& view, std::span<const std::uint32_t> rows, Job& job)
      : jury_(jury),
        job_(job),
        view_(view),
        stride_(jury.axes.stride()),
        points_(view.rows * stride_),
        bands_(view.rows) {
    Buffer<double> errors(view.rows);
    round_points(jury.axes, view, rows, points_.data(), errors.data());
    for (std::size_t row = 0; row < view.rows; ++row) {
      bands_[row] = static_cast<std::int32_t>(band_for(jury.pairs(), jury.error, errors[row]));
    }
  }

  // Calls take(row, ballot) for each of the rows.
  template <std::size_t Height = kTileHeight, class Take>
  void ask(std::size_t group, std::span<const std::uint32_t> rows, const Take& take) {
    const std::size_t size = jury_.size_of(group);
    const std::uint64_t present = ~std::uint64_t{0} >> (kGroupSize - size);
    for (; rows.size() >= Height; rows = rows.subspan(Height)) {
      unchecked_work_ += jury_.planes * stride_;
      if (unchecked_work_ > kWorkBetweenChecks) [[unlikely]] {
        unchecked_work_ = 0;
        job_.checkpoint();
      }
      const std::int16_t* lines[Height];
      std::int32_t bands[Height];
      for (std::size_t line = 0; line < Height; ++line) {
        lines[line] = &points_[rows[line] * stride_];
        bands[line] = bands_[rows[line]];
        ballots_[line].sure = ballots_[line].signs = 0;
      }
      screen<Height, kTileVectors>(group, lines, bands, 0, divide_up(size, kInts));
      for (std::size_t line = 0; line < Height; ++line) {
        const std::uint64_t doubts = present & ~ballots_[line].sure;
        if (doubts != 0) [[unlikely]]
          settle(group, rows[line], doubts, ballots_[line]);
        take(rows[line], ballots_[line]);
      }
    }
    if constexpr (Height > 1) ask<1>(group, rows, take);
  }

 private:
  // Covers the group's vectors from `first` up to `end`, with the widest tiles that fit.
  template <std::size_t Height, std::size_t Vectors>
  [[gnu::always_inline]] void screen(std::size_t group, const std::int16_t* const* lines,
                                     const std::int32_t* bands, std::size_t first,
                                     std::size_t end) {
    for (; first + Vectors <= end; first += Vectors) {
      if (jury_.planes == 1) {
        screen_signs<Height, Vectors>(group, lines, bands, first * kInts);
      } else {
        screen_labels<Height, Vectors>(group, lines, bands, first * kInts);
      }
    }
    if constexpr (Vectors > 1) screen<Height, Vectors / 2>(group, lines, bands, first, end);
  }

  template <std::size_t Height, std::size_t Vectors>
  void screen_signs(std::size_t group, const std::int16_t* const* lines, const std::int32_t* bands,
                    std::size_t first_lane) {
    Ints scores[Height * Vectors];
    multiply_tile<kGroupSize, Vectors>(
        lines, &jury_.panels[jury_.panel_start(group, 0) + 2 * first_lane], jury_.pairs(), scores);
#pragma GCC unroll 8
    for (std::size_t line = 0; line < Height; ++line) {
      std::uint64_t above = 0;
      std::uint64_t below = 0;
#pragma GCC unroll 4
      for (std::size_t part = 0; part < Vectors; ++part) {
        above |= greater_bits(scores[line * Vectors + part], broadcast(bands[line]))
                 << part * kInts;
        below |= greater_bits(broadcast(-bands[line]), scores[line * Vectors + part])
                 << part * kInts;
      }
      ballots_[line].signs |= above << first_lane;
      ballots_[line].sure |= (above | below) << first_lane;
    }
  }

  // A score's low bits give way to its class, so that the largest score names the winner.
  template <std::size_t Height, std::size_t Vectors>
  void screen_labels(std::size_t group, const std::int16_t* const* lines, const std::int32_t* bands,
                     std::size_t first_lane) {
    const auto label_bits = static_cast<std::int32_t>(std::bit_ceil(jury_.planes) - 1);
    Ints firsts[Height * Vectors];
    Ints seconds[Height * Vectors];
    for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
      firsts[cell] = seconds[cell] = broadcast(kLowestScore);
    }
    for (std::size_t label = 0; label < jury_.planes; ++label) {
      Ints scores[Height * Vectors];
      multiply_tile<kGroupSize, Vectors>(
          lines, &jury_.panels[jury_.panel_start(group, label) + 2 * first_lane], jury_.pairs(),
          scores);
#pragma GCC unroll 32
      for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
        const Ints named = (scores[cell] & ~label_bits) | static_cast<std::int32_t>(label);
        seconds[cell] = maximum(seconds[cell], minimum(firsts[cell], named));
        firsts[cell] = maximum(firsts[cell], named);
      }
    }
    for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
      Ballot& ballot = ballots_[cell / Vectors];
      const std::size_t lane = first_lane + cell % Vectors * kInts;
      // Halved, the lead cannot overflow.
      const Ints half_lead = (firsts[cell] >> 1) - (seconds[cell] >> 1);
      ballot.sure |= greater_bits(half_lead, broadcast(bands[cell / Vectors] + label_bits + 1))
                     << lane;
      store(ballot.labels + lane, firsts[cell] & label_bits);
    }
  }

  [[gnu::noinline]] void settle(std::size_t group, std::size_t row, std::uint64_t doubts,
                                Ballot& ballot) {
    const Axes* placed = nullptr;
    for (; doubts != 0; doubts &= doubts - 1) {
      const int lane = std::countr_zero(doubts);
      const PocketMember& member = *jury_.members[group * kGroupSize + lane];
      const PlaneList planes = member.planes();
      if (placed != &member.axes()) {
        placed = &member.axes();
        point_.resize(planes.stride);
        Placer<T>(*placed, view_).place(row, point_.data());
      }
      const std::uint32_t label = classify(planes, planes.count, point_.data(), planes.stride);
      ballot.labels[lane] = static_cast<std::int32_t>(label);
      ballot.signs |= std::uint64_t{label & 1U} << lane;
    }
  }

  const Jury& jury_;
  Job& job_;
  std::size_t unchecked_work_ = 0;
  MatrixView<T> view_;
  std::size_t stride_;
  Buffer<std::int16_t> points_;
  Buffer<std::int32_t> bands_;
  Buffer<double> point_;
  Ballot ballots_[kTileHeight];
};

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

template <class T>
void sum_votes_on(const Jury& jury, const MatrixView<T>& view, Need need, double* sums, Job& job) {
  const std::size_t classes = jury.classes;
  std::fill_n(sums, view.rows * classes, 0.0);
  Buffer<std::uint32_t> open(view.rows);
  std::iota(open.begin(), open.end(), 0U);
  Poll<T> poll(jury, view, open, job);
  for (std::size_t group = 0; group < jury.groups() && !open.empty(); ++group) {
    poll.ask(group, open, [&](std::size_t row, const Ballot& ballot) {
      add_ballot(jury, group, ballot, sums + row * classes);
    });
    // No lead is safe before about half of the weight has voted.
    const double safe_lead = jury.safe_leads[group];
    if (need == Need::sums || group + 1 == jury.groups() || safe_lead > 0.7 * jury.safe_leads[0]) {
      continue;
    }
    std::size_t kept = 0;
    for (const std::uint32_t row : open) {
      open[kept] = row;
      kept += lead_of(sums + row * classes, classes) > safe_lead ? 0 : 1;
    }
    open.resize(kept);
  }
}

template <class T>
void list_votes_on(const Jury& jury, const MatrixView<T>& view, std::size_t first_row,
                   VoteSink sink, Job& job) {
  Buffer<std::uint32_t> rows(view.rows);
  std::iota(rows.begin(), rows.end(), 0U);
  Poll<T> poll(jury, view, rows, job);
  for (std::size_t group = 0; group < jury.groups(); ++group) {
    poll.ask(group, rows, [&](std::size_t row, Ballot& ballot) {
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
    spread_planes(*jury.members[group * kGroupSize + lane], jury.axes, planes);
    double widest = 0;
    for (std::size_t plane = 0; plane < jury.planes; ++plane) {
      widest = maximum(widest, span_squared(&planes[plane * stride], stride));
    }
    const double stretch = stretch_for(widest);
    for (std::size_t plane = 0; plane < jury.planes; ++plane) {
      worst = maximum(worst, round_to(rounded.data(), &planes[plane * stride], stride, stretch));
      std::int16_t* panel = &jury.panels[jury.panel_start(group, plane)];
      for (std::size_t pair = 0; pair < jury.pairs(); ++pair) {
        std::copy_n(&rounded[2 * pair], 2, panel + 2 * (pair * kGroupSize + lane));
      }
    }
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
