// Screens: for each criterion, a cheap test of whether any split in a range can beat a lane's best.
//
// Terms: a *point* is the left side's sums, a ClassSums for each class. Every split between two
// points has its sums in the *box* that they span. l and r are the sides' sizes and n = l + r. A
// split's *gain* is its score less that of no split. A lane's cutoff is its best gain less a margin
// far above the rounding of either the screen or the exact score, so a screen never drops a split
// that wins or ties. passes() returns a bit for each of one vector's lanes; with Single, the box is
// one point.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "runtime/simd.hpp"
#include "tree/train/splits/criteria.hpp"
#include "tree/train/stump/lane_sums.simd.hpp"

BAGBLEND_SIMD_BEGIN

template <class ClassSums>
[[gnu::always_inline]] inline Doubles size_at(const ClassSums* point, std::size_t classes,
                                              std::size_t lane) {
  Counts size{};
  for (std::size_t label = 0; label < classes; ++label) size += point[label].counts_at(lane);
  return widen_to_double(size);
}

class ClassScreen {
 public:
  using ClassSums = CountSums;

  explicit ClassScreen(const SearchProblem& problem)
      : criterion_(problem.criterion), classes_(problem.classes), shares_(classes_) {}

  void start(const ClassSums* totals, PerLane<LaneState>& lanes) {
    totals_ = totals;
    for (std::size_t lane = 0; lane < kMemberLanes; lane += kLanes<double>) {
      const Doubles size = size_at(totals, classes_, lane);
      store(&size_[lane], size);
      for (std::size_t label = 0; label < classes_; ++label) {
        store(&shares_[label][lane], widen_to_double(totals[label].counts_at(lane)) / size);
      }
    }
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane) {
      if (size_[lane] == 0) continue;
      lanes[lane].unsplit_score = unsplit_score(criterion_, lanes[lane].totals);
    }
    cutoff_.fill(-1);
  }
  [[nodiscard]] double score(const ClassSums* /*point*/, std::size_t /*lane*/,
                             std::span<const double> left, const LaneState& state) const {
    return split_score(criterion_, left, state.totals);
  }
  // Scores and screens are within n × 2^-36 of the truth.
  void raise_cutoff(std::size_t lane, const LaneState& state) {
    cutoff_[lane] = state.best.score - state.unsplit_score - size_[lane] * 0x1p-32;
  }

 protected:
  Criterion criterion_;
  std::size_t classes_;
  const ClassSums* totals_ = nullptr;
  std::vector<PerLane<double>> shares_;
  PerLane<double> size_{};
  PerLane<double> cutoff_{};
};

// The gain is n Σ e² / (l r), where e is a class's excess on the left over its share of l. Each e
// is bounded in the box, and l r is concave, so it is least at an end.
struct GiniScreen : ClassScreen {
  using ClassScreen::ClassScreen;

  template <bool Single>
  [[gnu::always_inline]] LaneSet passes(const ClassSums* from, const ClassSums* to,
                                        std::size_t lane) const {
    const Doubles first = size_at(from, classes_, lane);
    const Doubles last = Single ? first : size_at(to, classes_, lane);
    Doubles squares{};
    for (std::size_t label = 0; label < classes_; ++label) {
      const Doubles share = load(&shares_[label][lane]);
      const Doubles low = widen_to_double(from[label].counts_at(lane));
      Doubles excess = low - first * share;
      if constexpr (!Single) {
        const Doubles own = widen_to_double(to[label].counts_at(lane)) - low;
        excess = maximum(excess + own - own * share, (last - first - own) * share - excess);
      }
      squares += excess * excess;
    }
    const Doubles size = load(&size_[lane]);
    const Doubles product = minimum(first * (size - first), last * (size - last));
    const LaneSet moves = Single ? mask_bits(product > 0) : mask_bits(last > first);
    return moves & mask_bits(squares * size >= load(&cutoff_[lane]) * product);
  }
};

// The gain is a sum over classes of L ln(L / l p) + R ln(R / r p), where p is the class's share.
// Each term is convex in the left side's rows of that class and of the rest, so it peaks at one of
// four corners.
struct EntropyScreen : ClassScreen {
  using ClassScreen::ClassScreen;

  template <bool Single>
  [[gnu::always_inline]] LaneSet passes(const ClassSums* from, const ClassSums* to,
                                        std::size_t lane) const {
    const Doubles size = load(&size_[lane]);
    const Doubles first = size_at(from, classes_, lane);
    const Doubles last = Single ? first : size_at(to, classes_, lane);
    Doubles gain{};
    for (std::size_t label = 0; label < classes_; ++label) {
      const Doubles share = load(&shares_[label][lane]);
      const Doubles total = widen_to_double(totals_[label].counts_at(lane));
      const Doubles low = widen_to_double(from[label].counts_at(lane));
      const Doubles high = widen_to_double(to[label].counts_at(lane));
      Doubles term{};
#pragma GCC unroll 4
      for (unsigned corner = 0; corner < (Single ? 1 : 4); ++corner) {
        const Doubles own = corner % 2 == 0 ? low : high;
        const Doubles left = own + (corner / 2 == 0 ? first - low : last - high);
        term = maximum(
            term, divergence(own, left * share) + divergence(total - own, (size - left) * share));
      }
      gain += term;
    }
    return mask_bits(gain >= load(&cutoff_[lane]));
  }

 private:
  // count × ln(count / expected), to within count × 2^-38. `expected` is 0 only if `count` is.
  [[gnu::always_inline]] static Doubles divergence(Doubles count, Doubles expected) {
    using Bits = Vec<std::uint64_t>;
    constexpr std::uint64_t kExponentField = 0xFFFULL << 52U;
    // Scaling by the nearest power of two brings the ratio within a factor of 1.5 of 1.
    const Bits scale =
        (reinterpret<Bits>(count) - reinterpret<Bits>(expected) + (1ULL << 51U)) & kExponentField;
    const Doubles scaled = reinterpret<Doubles>(reinterpret<Bits>(expected) + scale);
    const Doubles exponent =
        reinterpret<Doubles>((scale >> 52U) ^ reinterpret<Bits>(broadcast(0x1p52 + 2048))) -
        (0x1p52 + 2048);
    const Doubles z = (count - scaled) / (count + scaled);
    Doubles series = broadcast(2.0 / 15);
    for (int power = 13; power > 0; power -= 2) series = series * (z * z) + 2.0 / power;
    return count > 0 ? count * (exponent * std::numbers::ln2 + z * series) : Doubles{};
  }
};

// The score is that of the best pair of classes, one a side. Whole stretches of a column can tie,
// so the bounds, which are exact, are kept for the search to break ties with.
struct ErrorScreen : ClassScreen {
  using ClassScreen::ClassScreen;

  PerLane<double> bounds{};

  void raise_cutoff(std::size_t lane, const LaneState& state) { cutoff_[lane] = state.best.score; }

  template <bool Single>
  [[gnu::always_inline]] LaneSet passes(const ClassSums* from, const ClassSums* to,
                                        std::size_t lane) {
    Counts most_left{};
    Counts most_right{};
    Counts bound{};
    for (std::size_t label = 0; label < classes_; ++label) {
      const Counts total = totals_[label].counts_at(lane);
      const Counts left = to[label].counts_at(lane);
      const Counts right = total - from[label].counts_at(lane);
      bound = maximum(maximum(bound, total), maximum(left + most_right, most_left + right));
      most_left = maximum(most_left, left);
      most_right = maximum(most_right, right);
    }
    store(&bounds[lane], widen_to_double(bound));
    return mask_bits(widen_to_double(bound) >= load(&cutoff_[lane]));
  }
};

// The score is (n e)² / (l r), where e is the left side's sum less l times the sample's mean.
// Measured from the median, class 0 only lowers the sum and class 1 only raises it, which bounds e.
class SquaredErrorScreen {
 public:
  using ClassSums = TargetSums;

  explicit SquaredErrorScreen(const SearchProblem& problem) : problem_(problem) {}

  void start(const ClassSums* totals, PerLane<LaneState>& /*lanes*/) {
    median_ = problem_.median;
    for (std::size_t lane = 0; lane < kMemberLanes; ++lane) {
      size_[lane] = totals[0].count[lane] + totals[1].count[lane];
      sum_[lane] = totals[0].target[lane] + totals[1].target[lane];
      mean_[lane] = sum_[lane] / size_[lane];
    }
    cutoff_.fill(-1);
  }
  [[nodiscard]] double score(const ClassSums* point, std::size_t lane, std::span<const double> left,
                             const LaneState& /*state*/) const {
    const double sum = point[0].target[lane] + point[1].target[lane];
    const double size = left[0] + left[1];
    return split_score(Criterion::squared_error, std::array{size, sum},
                       std::array{size_[lane], sum_[lane]});
  }
  void raise_cutoff(std::size_t lane, const LaneState& state) {
    cutoff_[lane] = state.best.score / (size_[lane] * size_[lane]) * (1 - 0x1p-40);
  }

  template <bool Single>
  [[gnu::always_inline]] LaneSet passes(const ClassSums* from, const ClassSums* to,
                                        std::size_t lane) const {
    const Doubles mean = load(&mean_[lane]);
    const Doubles first = size_at(from, 2, lane);
    const Doubles last = Single ? first : size_at(to, 2, lane);
    const Doubles excess = load(&from[0].target[lane]) + load(&from[1].target[lane]) - first * mean;
    Doubles highest = excess;
    Doubles lowest = excess;
    if constexpr (!Single) {
      const Doubles drift = (last - first) * (median_ - mean);
      highest += from_median(from[1], to[1], lane) + maximum(drift, Doubles{});
      lowest += from_median(from[0], to[0], lane) + minimum(drift, Doubles{});
    }
    const Doubles largest = maximum(highest, -lowest) + kRoundingUnits;
    const Doubles size = load(&size_[lane]);
    const Doubles product = minimum(first * (size - first), last * (size - last));
    const LaneSet moves = Single ? mask_bits(product > 0) : mask_bits(last > first);
    return moves & mask_bits(largest * largest >= load(&cutoff_[lane]) * product);
  }

 private:
  // Every term of e is below 2^53, so each of its few roundings is at most one unit.
  static constexpr double kRoundingUnits = 16;

  [[nodiscard, gnu::always_inline]] Doubles from_median(const ClassSums& from, const ClassSums& to,
                                                        std::size_t lane) const {
    return load(&to.target[lane]) - load(&from.target[lane]) -
           widen_to_double(to.counts_at(lane) - from.counts_at(lane)) * median_;
  }

  const SearchProblem& problem_;
  double median_ = 0;
  PerLane<double> size_{};
  PerLane<double> sum_{};
  PerLane<double> mean_{};
  PerLane<double> cutoff_{};
};

BAGBLEND_SIMD_END
