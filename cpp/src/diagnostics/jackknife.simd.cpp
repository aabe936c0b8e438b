// New rows are the SIMD lanes, so a row's arithmetic is the same at every vector width.
#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <vector>

#include "diagnostics/jackknife.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

using Values = Vec<double>;
using Counts = Vec<std::int64_t>;
constexpr std::size_t kWidth = kLanes<double>;
constexpr std::uint64_t kAllLanes = (std::uint64_t{1} << kWidth) - 1;

struct Range {
  Values low;
  Values high;
};

// Spare lanes repeat the last row.
Values member_estimates(MatrixView<double> estimates, std::size_t member) {
  Values values{};
  for (std::size_t lane = 0; lane < kWidth; ++lane) {
    values[lane] = estimates(std::min(lane, estimates.rows - 1), member);
  }
  return values;
}

// Writes m_i - centre for each scored row, and returns their range. Members are taken four at a
// time, with the sums of all their 16 subsets in a table.
Range average_left_out(const ScoredRows& scored, MatrixView<double> estimates, Values centre,
                       double* means, Job& job) {
  const std::size_t rows = scored.residuals.size();
  const Values infinity = broadcast(std::numeric_limits<double>::infinity());
  Range range{infinity, -infinity};
  for (std::size_t word = 0; word < scored.left_out.rows(); ++word) {
    job.checkpoint();
    Values subsets[16][16];  // NOLINT(*-avoid-c-arrays)
    for (auto& sums : subsets) sums[0] = Values{};
    for (std::size_t bit = 0; bit < 64; ++bit) {
      const std::size_t member = 64 * word + bit;
      const Values offset =
          member < scored.members ? member_estimates(estimates, member) - centre : Values{};
      const std::size_t known = std::size_t{1} << (bit % 4);
      for (std::size_t subset = 0; subset < known; ++subset) {
        subsets[bit / 4][known + subset] = subsets[bit / 4][subset] + offset;
      }
    }
    const bool is_last = word + 1 == scored.left_out.rows();
    const std::uint64_t* const words = scored.left_out.row(word);
    const double* const shares = scored.shares.data();
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint64_t bits = words[row];
      Values even = word == 0 ? Values{} : load(means + row * kWidth);
      Values odd{};
      for (std::size_t four = 0; four < 16; four += 2) {
        even += subsets[four][bits >> (4 * four) & 15U];
        odd += subsets[four + 1][bits >> (4 * four + 4) & 15U];
      }
      Values sum = even + odd;
      if (is_last) {
        sum *= shares[row];
        range = {minimum(range.low, sum), maximum(range.high, sum)};
      }
      store(means + row * kWidth, sum);
    }
  }
  return range;
}

// Finds the rank-th highest of r_i + sign × mean_i in each lane.
class Selection {
 public:
  // `reach` is the range of sign × mean.
  Selection(const ScoredRows& scored, const double* means, double sign, Range reach)
      : residuals_(scored.residuals.data()),
        means_(means),
        sign_(sign),
        rank_(scored.rank),
        end_(scored.residuals.size()),
        reach_(reach),
        bracket_{residuals_[rank_ - 1] + reach.low, residuals_[rank_ - 1] + reach.high} {
    narrow_band();
  }

  // Halving the bracket leaves a handful of proposals, which are then ranked exactly.
  Values select() {
    for (std::size_t left = end_ - first_; left > 64; left /= 2) halve_bracket();
    std::array<std::vector<double>, kWidth> inside;
    Counts above{};
    for (std::size_t row = first_; row < end_; ++row) {
      const Values values = proposal(row);
      above -= values > bracket_.high;
      std::uint64_t lanes = mask_bits(values >= bracket_.low) & ~mask_bits(values > bracket_.high);
      for (; lanes != 0; lanes &= lanes - 1) {
        const int lane = std::countr_zero(lanes);
        inside[lane].push_back(double{values[lane]});
      }
    }
    Values selected{};
    for (std::size_t lane = 0; lane < kWidth; ++lane) {
      std::vector<double>& values = inside[lane];
      const auto place =
          values.begin() + (static_cast<std::int64_t>(rank_ - first_) - above[lane] - 1);
      std::nth_element(values.begin(), place, values.end(), std::greater{});
      selected[lane] = *place;
    }
    return selected;
  }

 private:
  [[nodiscard]] Values proposal(std::size_t row) const {
    return residuals_[row] + sign_ * load(means_ + row * kWidth);
  }

  void halve_bracket() {
    const Values middle = bracket_.low + (bracket_.high - bracket_.low) * 0.5;
    Counts even{};
    Counts odd{};
    std::size_t row = first_;
    for (; row + 1 < end_; row += 2) {
      even -= proposal(row) > middle;
      odd -= proposal(row + 1) > middle;
    }
    if (row < end_) even -= proposal(row) > middle;
    const auto is_higher = even + odd >= static_cast<std::int64_t>(rank_ - first_);
    bracket_ = {is_higher ? middle : bracket_.low, is_higher ? bracket_.high : middle};
    narrow_band();
  }

  // Residuals descend, so the rows that cannot reach the bracket in any lane lie at the two ends.
  void narrow_band() {
    first_ = first_to_fail(reach_.low, bracket_.high, true);
    end_ = first_to_fail(reach_.high, bracket_.low, false);
  }

  // The first row whose residual + shift fails to be above `bound` in every lane (if `strictly`),
  // or to reach it in any.
  [[nodiscard]] std::size_t first_to_fail(Values shift, Values bound, bool strictly) const {
    std::size_t low = first_;
    for (std::size_t high = end_; low < high;) {
      const std::size_t row = low + (high - low) / 2;
      const Values values = residuals_[row] + shift;
      if (strictly ? mask_bits(values > bound) == kAllLanes : mask_bits(values >= bound) != 0) {
        low = row + 1;
      } else {
        high = row;
      }
    }
    return low;
  }

  const double* residuals_;
  const double* means_;
  double sign_;
  std::size_t rank_;
  // The band: earlier rows propose above the bracket, and later ones below it.
  std::size_t first_ = 0;
  std::size_t end_;
  Range reach_;
  // Holds the answer.
  Range bracket_;
};

}  // namespace

void bound_rows(const ScoredRows& scored, MatrixView<double> estimates, double* ends,
                Buffer<double>& means, Job& job) {
  means.resize(scored.residuals.size() * kWidth);
  for (std::size_t first = 0; first < estimates.rows; first += kWidth) {
    const MatrixView<double> tile =
        estimates.slice(first, std::min(kWidth, estimates.rows - first));
    // Measuring from one member keeps a large offset out of the sums.
    const Values centre = member_estimates(tile, 0);
    const Range range = average_left_out(scored, tile, centre, means.data(), job);
    const Values lower =
        centre - Selection(scored, means.data(), -1, {-range.high, -range.low}).select();
    const Values upper = centre + Selection(scored, means.data(), 1, range).select();
    for (std::size_t lane = 0; lane < tile.rows; ++lane) {
      ends[2 * (first + lane)] = lower[lane];
      ends[2 * (first + lane) + 1] = upper[lane];
    }
  }
}

BAGBLEND_SIMD_END
