// Exact sums over some rows of one class, in every lane.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "runtime/simd.hpp"
#include "tree/train/stump/search.hpp"

BAGBLEND_SIMD_BEGIN

using Doubles = Vec<double>;
using Counts = Vec<std::int32_t, kLanes<double>>;

// How many rows ahead a line is fetched. With so many lines in flight, the hardware falls behind on
// the list of rows itself, so that is fetched too, further ahead.
inline constexpr std::size_t kPrefetchDistance = 64;

// Vectors in a line of counts.
inline constexpr std::size_t kParts = kMemberLanes / kVectorBytes;

// The first lane that byte `byte` of the 32-bit words of a part belongs to.
constexpr std::size_t first_lane(std::size_t part, std::size_t byte) {
  return byte * 16 + part * kLanes<std::uint32_t>;
}

template <class T>
[[gnu::always_inline]] inline Vec<T> load_part(const std::uint8_t* plane, std::size_t row,
                                               std::size_t part) {
  return reinterpret<Vec<T>>(load(plane + row * kMemberLanes + part * kVectorBytes));
}

// Takes 16-bit numbers for a part's even bytes and for its odd ones.
[[gnu::always_inline]] inline std::array<Vec<std::uint32_t>, 4> widen_by_byte(
    Vec<std::uint16_t> evens, Vec<std::uint16_t> odds) {
  const auto even = reinterpret<Vec<std::uint32_t>>(evens);
  const auto odd = reinterpret<Vec<std::uint32_t>>(odds);
  return {even & 0xFFFF, odd & 0xFFFF, even >> 16, odd >> 16};
}

struct alignas(64) CountSums {
  // The most rows whose bytes are sure to add up within 16 bits.
  static constexpr std::size_t kLongestRun = 256;

  PerLane<std::uint32_t> count;

  [[nodiscard, gnu::always_inline]] Counts counts_at(std::size_t lane) const {
    return reinterpret<Counts>(load<std::uint32_t, kLanes<double>>(&count[lane]));
  }

  [[gnu::always_inline]] void add(const CountSums& other) {
    for (std::size_t lane = 0; lane < kMemberLanes; lane += kLanes<std::uint32_t>) {
      store(&count[lane], load(&count[lane]) + load(&other.count[lane]));
    }
  }
  void subtract(const CountSums& other) {
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane) count[lane] -= other.count[lane];
  }

  template <bool Prefetch>
  [[gnu::always_inline]] void add_run(const SearchProblem& /*problem*/,
                                      std::span<const CountPlane> planes,
                                      std::span<const std::uint32_t> rows) {
    for (unsigned plane = 0; plane < planes.size(); ++plane) {
      add_plane<Prefetch>(planes[plane].data(), 8 * plane, rows);
    }
  }

  // Adding lines as 16-bit words mixes each high byte into its word's sum; summing the high bytes
  // apart lets them be taken out again. Prefetching looks up to kReadAhead past the rows.
  template <bool Prefetch>
  [[gnu::always_inline]] void add_plane(const std::uint8_t* plane, unsigned shift,
                                        std::span<const std::uint32_t> rows) {
    std::array<Vec<std::uint16_t>, kParts> words{};
    std::array<Vec<std::uint16_t>, kParts> high_bytes{};
#pragma GCC unroll 4
    for (const std::uint32_t& row : rows) {
      if constexpr (Prefetch) {
        __builtin_prefetch(&row + kReadAhead);
        __builtin_prefetch(plane + (&row)[kPrefetchDistance] * kMemberLanes);
      }
      for (std::size_t part = 0; part < kParts; ++part) {
        const auto line = load_part<std::uint16_t>(plane, row, part);
        words[part] += line;
        high_bytes[part] += line >> 8;
      }
    }
    for (std::size_t part = 0; part < kParts; ++part) {
      const auto by_byte = widen_by_byte(words[part] - (high_bytes[part] << 8), high_bytes[part]);
      for (std::size_t byte = 0; byte < 4; ++byte) {
        std::uint32_t* sums = &count[first_lane(part, byte)];
        store(sums, load(sums) + (by_byte[byte] << shift));
      }
    }
  }
};

// Targets are whole numbers whose sums stay below 2^53, so no operation here rounds.
struct TargetSums : CountSums {
  PerLane<double> target;

  [[gnu::always_inline]] void add(const TargetSums& other) {
    CountSums::add(other);
    for (std::size_t lane = 0; lane < kMemberLanes; lane += kLanes<double>) {
      store(&target[lane], load(&target[lane]) + load(&other.target[lane]));
    }
  }
  void subtract(const TargetSums& other) {
    CountSums::subtract(other);
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane) target[lane] -= other.target[lane];
  }

  // Converting counts to doubles is the cost here, so two digits are converted as one.
  template <bool Prefetch>
  [[gnu::always_inline]] void add_run(const SearchProblem& problem,
                                      std::span<const CountPlane> planes,
                                      std::span<const std::uint32_t> rows) {
    CountSums::add_run<Prefetch>(problem, planes, rows);
    for (std::size_t plane = 0; plane < planes.size(); plane += 2) {
      const auto digit = static_cast<double>(1U << (8 * plane));
      if (plane + 1 < planes.size()) {
        add_targets<Prefetch, 2>(problem.targets.data(), &planes[plane], digit, rows);
      } else {
        add_targets<Prefetch, 1>(problem.targets.data(), &planes[plane], digit, rows);
      }
    }
  }

  template <bool Prefetch, std::size_t Digits>
  [[gnu::always_inline]] void add_targets(const double* targets, const CountPlane* planes,
                                          double digit, std::span<const std::uint32_t> rows) {
    const std::uint8_t* const low_plane = planes[0].data();
    const std::uint8_t* const high_plane = planes[Digits - 1].data();
    for (std::size_t part = 0; part < kParts; ++part) {
      std::array<std::array<Doubles, 2>, 4> by_byte{};
      for (const std::uint32_t& row : rows) {
        if constexpr (Prefetch) __builtin_prefetch(&targets[(&row)[kPrefetchDistance]]);
        const auto low = load_part<std::uint16_t>(low_plane, row, part);
        const auto high =
            Digits == 2 ? load_part<std::uint16_t>(high_plane, row, part) : Vec<std::uint16_t>{};
        const auto counts = widen_by_byte((low & 0xFF) | high << 8, low >> 8 | (high & 0xFF00));
        const Doubles value = broadcast(targets[row]);
#pragma GCC unroll 4
        for (unsigned byte = 0; byte < 4; ++byte) {
          const auto halves = reinterpret<std::array<Counts, 2>>(counts[byte]);
          by_byte[byte][0] = add_product(by_byte[byte][0], widen_to_double(halves[0]), value);
          by_byte[byte][1] = add_product(by_byte[byte][1], widen_to_double(halves[1]), value);
        }
      }
#pragma GCC unroll 4
      for (std::size_t byte = 0; byte < 4; ++byte) {
        for (std::size_t half = 0; half < 2; ++half) {
          double* sums = &target[first_lane(part, byte) + half * kLanes<double>];
          store(sums, load(sums) + by_byte[byte][half] * digit);
        }
      }
    }
  }
};

template <bool Prefetch, class ClassSums>
[[gnu::always_inline]] inline void add_rows(const SearchProblem& problem, const LaneCounts& counts,
                                            std::span<const std::uint32_t> rows, ClassSums& sums) {
  while (!rows.empty()) {
    const auto run = rows.first(std::min(rows.size(), ClassSums::kLongestRun));
    sums.template add_run<Prefetch>(problem, counts.planes(), run);
    rows = rows.subspan(run.size());
  }
}

BAGBLEND_SIMD_END
