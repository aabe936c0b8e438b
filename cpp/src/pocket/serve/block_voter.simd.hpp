// The votes of packed pockets on a block of rows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "pocket/model/exact.simd.hpp"
#include "pocket/model/product.simd.hpp"
#include "pocket/serve/packed_pockets.hpp"

BAGBLEND_SIMD_BEGIN

// In values of one member's planes.
inline constexpr std::size_t kWorkBetweenChecks = std::size_t{1} << 18U;
// Rows asked at once. A narrow tile needs this many to keep the multipliers busy.
inline constexpr std::size_t kRowsAtOnce = 2 * kTileHeight;
inline constexpr std::int32_t kLowestScore = std::numeric_limits<std::int32_t>::min();

// A group's votes on one row.
struct GroupVotes {
  // The row's band of doubt.
  std::int32_t band;
  // Bit i is set if the screen is in doubt about member i.
  std::uint64_t doubts;
  // Two classes: bit i is member i's vote.
  std::uint64_t signs;
  // More classes.
  alignas(64) std::int32_t labels[kGroupSize];
};

template <class T>
class BlockVoter {
 public:
  // `rows` lists every row, in order.
  BlockVoter(const PackedPockets& packed, const MatrixView<T>& view,
             std::span<const std::uint32_t> rows, Job& job)
      : packed_(packed),
        job_(job),
        view_(view),
        stride_(padded_length(packed.pairs)),
        points_(view.rows * stride_),
        bands_(view.rows) {
    Buffer<double> errors(view.rows);
    round_points(packed.axes, view, rows, points_.data(), stride_, errors.data());
    // Copies, so that the loops' stores cannot seem to change them.
    const std::size_t pairs = packed.pairs;
    const double plane_error = packed.error;
    std::ranges::transform(errors, bands_.begin(), [&](double error) {
      return static_cast<std::int32_t>(band_for(pairs, plane_error, error));
    });
  }

  // Calls take(row, votes) for each of the rows. Unless `resolves_doubts`, doubtful votes are
  // guesses.
  template <std::size_t Height = kRowsAtOnce, class Take>
  void vote(std::size_t group, std::span<const std::uint32_t> rows, bool resolves_doubts,
            const Take& take) {
    const std::size_t size = packed_.size_of(group);
    const std::uint64_t present = ~std::uint64_t{0} >> (kGroupSize - size);
    for (; rows.size() >= Height; rows = rows.subspan(Height)) {
      unchecked_work_ += packed_.planes * stride_;
      if (unchecked_work_ > kWorkBetweenChecks) [[unlikely]] {
        unchecked_work_ = 0;
        job_.checkpoint();
      }
      for (std::size_t line = 0; line < Height; ++line) {
        lines_[line] = &points_[rows[line] * stride_];
        votes_[line].band = bands_[rows[line]];
        votes_[line].doubts = present;
        votes_[line].signs = 0;
      }
      screen<Height, kTileVectors>(group, 0, divide_up(size, kInts));
      for (std::size_t line = 0; line < Height; ++line) {
        if (resolves_doubts && votes_[line].doubts != 0) [[unlikely]]
          resolve_doubts(group, rows[line], votes_[line]);
        take(rows[line], votes_[line]);
      }
    }
    if constexpr (Height > 1) vote<1>(group, rows, resolves_doubts, take);
  }

 private:
  // Covers the group's vectors from `first` up to `end`, with the widest tiles that fit.
  template <std::size_t Height, std::size_t Vectors>
  [[gnu::always_inline]] void screen(std::size_t group, std::size_t first, std::size_t end) {
    constexpr std::size_t kStep = Height > 1 && Vectors == kTileVectors ? kTileHeight : Height;
    // Long panels come from the second cache, which feeds only a taller tile fast enough.
    const bool fits = Vectors <= 2 || Height == 1 || chunks_in(packed_.pairs) <= 3;
    for (; fits && first + Vectors <= end; first += Vectors) {
      for (std::size_t line = 0; line < Height; line += kStep) {
        if (packed_.planes == 1) {
          screen_signs<kStep, Vectors>(group, line, first * kInts);
        } else {
          screen_labels<kStep, Vectors>(group, line, first * kInts);
        }
      }
    }
    if constexpr (Vectors > 1) screen<Height, Vectors / 2>(group, first, end);
  }

  template <std::size_t Height, std::size_t Vectors>
  [[gnu::noinline]] void screen_signs(std::size_t group, std::size_t first_line,
                                      std::size_t first_lane) {
    Ints scores[Height * Vectors];
    multiply_tile<kGroupSize, Vectors>(
        &lines_[first_line], &packed_.panels[packed_.panel_start(group, 0) + 2 * first_lane],
        packed_.pairs, scores);
#pragma GCC unroll 8
    for (std::size_t line = 0; line < Height; ++line) {
      GroupVotes& votes = votes_[first_line + line];
      std::uint64_t above = 0;
      std::uint64_t below = 0;
#pragma GCC unroll 4
      for (std::size_t part = 0; part < Vectors; ++part) {
        above |= greater_bits(scores[line * Vectors + part], broadcast(votes.band)) << part * kInts;
        below |= greater_bits(broadcast(-votes.band), scores[line * Vectors + part])
                 << part * kInts;
      }
      votes.signs |= above << first_lane;
      votes.doubts &= ~((above | below) << first_lane);
    }
  }

  // A score's low bits give way to its class, so that the largest score names the winner.
  template <std::size_t Height, std::size_t Vectors>
  [[gnu::noinline]] void screen_labels(std::size_t group, std::size_t first_line,
                                       std::size_t first_lane) {
    const auto label_bits = static_cast<std::int32_t>(std::bit_ceil(packed_.planes) - 1);
    Ints firsts[Height * Vectors];
    Ints seconds[Height * Vectors];
    for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
      firsts[cell] = seconds[cell] = broadcast(kLowestScore);
    }
    for (std::size_t label = 0; label < packed_.planes; ++label) {
      Ints scores[Height * Vectors];
      multiply_tile<kGroupSize, Vectors>(
          &lines_[first_line], &packed_.panels[packed_.panel_start(group, label) + 2 * first_lane],
          packed_.pairs, scores);
#pragma GCC unroll 32
      for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
        const Ints named = (scores[cell] & ~label_bits) | static_cast<std::int32_t>(label);
        seconds[cell] = maximum(seconds[cell], minimum(firsts[cell], named));
        firsts[cell] = maximum(firsts[cell], named);
      }
    }
    for (std::size_t cell = 0; cell < Height * Vectors; ++cell) {
      GroupVotes& votes = votes_[first_line + cell / Vectors];
      const std::size_t lane = first_lane + cell % Vectors * kInts;
      // Halved, the lead cannot overflow.
      const Ints half_lead = (firsts[cell] >> 1) - (seconds[cell] >> 1);
      const std::int32_t band = votes.band + label_bits + 1;
      votes.doubts &= ~(greater_bits(half_lead, broadcast(band)) << lane);
      store(votes.labels + lane, firsts[cell] & label_bits);
    }
  }

  [[gnu::noinline]] void resolve_doubts(std::size_t group, std::size_t row, GroupVotes& votes) {
    const Axes* placed = nullptr;
    for (; votes.doubts != 0; votes.doubts &= votes.doubts - 1) {
      const int lane = std::countr_zero(votes.doubts);
      const std::size_t index = group * kGroupSize + lane;
      const PocketMember& member = *packed_.members[index];
      const PlaneList planes = member.planes();
      if (placed != &member.axes()) {
        placed = &member.axes();
        point_.resize(planes.stride);
        Placer<T>(*placed, view_).place(row, point_.data());
      }
      const std::uint32_t label = classify(planes, planes.count, point_.data(), planes.stride);
      votes.labels[lane] = static_cast<std::int32_t>(label);
      votes.signs |= std::uint64_t{label & 1U} << lane;
    }
  }

  const PackedPockets& packed_;
  Job& job_;
  std::size_t unchecked_work_ = 0;
  MatrixView<T> view_;
  std::size_t stride_;
  Buffer<std::int16_t> points_;
  Buffer<std::int32_t> bands_;
  Buffer<double> point_;
  const std::int16_t* lines_[kRowsAtOnce] = {};
  GroupVotes votes_[kRowsAtOnce];
};

BAGBLEND_SIMD_END
