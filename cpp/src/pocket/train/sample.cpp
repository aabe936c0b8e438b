#include "pocket/train/sample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

namespace bagblend::detail {

void PointTable::fill(const Training& training, const Axes& axes,
                      std::span<const std::uint32_t> rows) {
  const std::size_t size = rows.empty() ? training.features.rows() : rows.size();
  const std::size_t block = divide_up(std::size_t{1} << 15U, axes.stride());
  pairs_ = pairs_in(axes.width());
  values_.clear();
  values_.resize(size * 2 * pairs_ + kOverrun);
  std::fill(values_.end() - kOverrun, values_.end(), 0);
  std::vector<double> errors(divide_up(size, block));
  const auto fill_block = [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
    Buffer<std::uint32_t> listed(count);
    std::iota(listed.begin(), listed.end(), static_cast<std::uint32_t>(first));
    if (!rows.empty()) std::copy_n(&rows[first], count, listed.data());
    Buffer<std::int16_t> padded(count * axes.stride());
    Buffer<double> moved(count);
    BAGBLEND_KERNEL(round_points)(axes, training.features, listed, padded.data(), axes.stride(),
                                  moved.data());
    errors[first / block] = std::ranges::max(moved);
    for (std::size_t index = 0; index < count; ++index) {
      const int sign = training.shape.classes == 2 ? 2 * training.labels[listed[index]] - 1 : 1;
      std::transform(&padded[index * axes.stride()], &padded[index * axes.stride()] + 2 * pairs_,
                     &values_[(first + index) * 2 * pairs_], [sign](std::int16_t value) {
                       return static_cast<std::int16_t>(sign * value);
                     });
    }
  };
  training.job.for_each_block(size, block, 0.4 * static_cast<double>(size * (axes.stride() + 16)),
                              fill_block);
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
