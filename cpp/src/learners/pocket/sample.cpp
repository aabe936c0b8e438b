#include "learners/pocket/sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

namespace bagblend::detail {

void PointTable::fill(const Training& training, const Axes& axes,
                      std::span<const std::uint32_t> rows) {
  const std::size_t size = rows.empty() ? training.features.rows() : rows.size();
  const std::size_t block = divide_up(std::size_t{1} << 16U, axes.stride());
  pairs_ = pairs_in(axes.width());
  values_.clear();
  values_.resize(size * 2 * pairs_ + kOverrun);
  std::fill(values_.end() - kOverrun, values_.end(), 0);
  std::vector<double> errors(divide_up(size, block));
  training.job.for_each_block(size, block, 0.4 * static_cast<double>(size * (axes.stride() + 16)),
                              [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                                errors[first / block] = BAGBLEND_KERNEL(round_points)(
                                    training, axes, rows, first, count,
                                    &values_[first * 2 * pairs_]);
                              });
  error_ = std::ranges::max(errors);
}

void Sample::assign(const Tally& tally, bool has_own_points) {
  rows = tally.rows;
  const std::span<const double> weights = training->weights;
  starts.resize(size() + 1);
  starts[0] = 0;
  if (weights.empty()) {
    for (std::size_t index = 0; index < size(); ++index) {
      starts[index + 1] = starts[index] + tally.counts[index];
    }
  } else {
    // Fixed point, with a total near 2^61. Scaling by powers of two keeps whole weights exact.
    double heaviest = 0;
    for (const std::uint32_t row : rows) heaviest = std::max(heaviest, weights[row]);
    const double unit = std::ldexp(1.0, std::min(-std::ilogb(heaviest), 1023));
    const auto share = [&](std::size_t index) {
      return weights[rows[index]] * unit * tally.counts[index];
    };
    double total = 0;
    for (std::size_t index = 0; index < size(); ++index) total += share(index);
    const double scale = std::ldexp(1.0, 61 - std::ilogb(total));
    for (std::size_t index = 0; index < size(); ++index) {
      starts[index + 1] =
          starts[index] + static_cast<std::uint64_t>(std::max(share(index) * scale, 1.0));
    }
  }
  coarse_shift = static_cast<unsigned>(std::bit_width(starts.back() >> 31U));
  entries.resize(size());
  for (std::uint32_t index = 0; index < size(); ++index) {
    entries[index] = {has_own_points ? index : rows[index],
                      static_cast<std::uint32_t>(training->labels[rows[index]]),
                      static_cast<std::uint32_t>(mass(index) >> coarse_shift)};
  }
}

}  // namespace bagblend::detail
