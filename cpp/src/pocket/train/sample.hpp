// A member's sample, in the form that its training reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/trainer.hpp"
#include "pocket/model/axes.hpp"
#include "pocket/model/rounding.hpp"

namespace bagblend::detail {

// Rounded points. With two classes those of class 0 are negated, so that a positive score is right.
class PointTable {
 public:
  // Holds the listed rows, or all of them if the list is empty.
  void fill(const Training& training, const Axes& axes, std::span<const std::uint32_t> rows);

  [[nodiscard]] std::size_t pairs() const { return pairs_; }
  [[nodiscard]] const std::int16_t* operator[](std::size_t slot) const {
    return values_.data() + slot * 2 * pairs_;
  }
  // Starts to fetch a short point whole. The CPU follows a long one by itself.
  [[gnu::always_inline]] void prefetch(std::size_t slot) const {
    __builtin_prefetch((*this)[slot]);
    __builtin_prefetch((*this)[slot] + kOverrun);
    __builtin_prefetch((*this)[slot] + std::min(2 * pairs_ - 1, 2 * kOverrun));
  }
  // The farthest that rounding moved a point.
  [[nodiscard]] double error() const { return error_; }

 private:
  Buffer<std::int16_t> values_;
  std::size_t pairs_ = 0;
  double error_ = 0;
};

// What the screen needs of one distinct row.
struct Entry {
  // Its place in the PointTable.
  std::uint32_t slot;
  std::uint32_t label;
  // Its mass, less the low Sample::coarse_shift bits. These add up within 32 bits.
  std::uint32_t coarse_mass;
};

// A row's *mass* is its count times its weight, as an integer, so that sums of masses are exact.
struct Sample {
  const Training* training = nullptr;
  const Axes* axes = nullptr;
  const PointTable* points = nullptr;
  // By distinct row, ascending.
  std::span<const std::uint32_t> rows;
  Buffer<Entry> entries;
  // Row i owns the positions from starts[i] up to starts[i + 1].
  Buffer<std::uint64_t> starts;
  unsigned coarse_shift = 0;

  // `has_own_points` says that the table holds just the tally's rows.
  void assign(const Tally& tally, bool has_own_points);

  [[nodiscard]] std::size_t size() const { return rows.size(); }
  [[nodiscard]] std::uint64_t mass(std::size_t index) const {
    return starts[index + 1] - starts[index];
  }
};

}  // namespace bagblend::detail
