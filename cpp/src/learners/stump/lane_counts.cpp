#include "learners/stump/lane_counts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "learners/splits/targets.hpp"

namespace bagblend::detail {
namespace {

constexpr std::size_t kSquare = 16;
using Bytes = std::uint8_t __attribute__((vector_size(kSquare)));

// Four perfect shuffles transpose a square of 16 by 16.
void transpose_square(const std::uint8_t* source, std::size_t source_stride, std::uint8_t* target) {
  std::array<Bytes, kSquare> lines;
  for (std::size_t line = 0; line < kSquare; ++line) {
    std::memcpy(&lines[line], source + line * source_stride, kSquare);
  }
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    std::array<Bytes, kSquare> next;
    for (std::size_t line = 0; line < kSquare / 2; ++line) {
      const Bytes upper = lines[line];
      const Bytes lower = lines[line + kSquare / 2];
      next[2 * line] = __builtin_shufflevector(upper, lower, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5,
                                               21, 6, 22, 7, 23);
      next[2 * line + 1] = __builtin_shufflevector(upper, lower, 8, 24, 9, 25, 10, 26, 11, 27, 12,
                                                   28, 13, 29, 14, 30, 15, 31);
    }
    lines = next;
  }
  for (std::size_t line = 0; line < kSquare; ++line) {
    std::memcpy(target + line * kBagLanes, &lines[line], kSquare);
  }
}

// The factor that turns weights into whole numbers, given each row's largest count. It fills two
// digits, or more if the mean weight would be too coarse, and no lane's total passes 2^30 by it.
double weight_scale(std::span<const double> weights, std::span<const std::uint32_t> largest) {
  constexpr double kFullDigits = 65000;
  constexpr double kLeastMean = 2048;
  double count = 0;
  double total = 0;
  double peak = 0;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    count += largest[row];
    total += largest[row] * weights[row];
    peak = std::max(peak, largest[row] * weights[row]);
  }
  const double wanted = std::max(kFullDigits / peak, kLeastMean * count / total);
  return std::clamp((0x1p30 - count) / total, 0.0, wanted);
}

}  // namespace

// An odd number of cache lines between staged bags keeps them out of one another's cache sets.
LaneCounts::LaneCounts(std::size_t rows)
    : rows_(round_up(rows, kSquare)),
      staging_stride_(round_up(rows, 128) + 64),
      staging_(kSquare * staging_stride_) {
  planes_.emplace_back(rows_ * kBagLanes);
}

void LaneCounts::draw(const Sampler& sampler, std::size_t first, std::size_t bags, Job& job) {
  planes_.resize(1);
  totals_.fill(0);
  errors_.fill(0);
  for (std::size_t start = 0; start < kBagLanes; start += kSquare) {
    for (std::size_t byte = start; byte < start + kSquare; ++byte) {
      std::uint8_t* const counts = &staging_[(byte - start) * staging_stride_];
      std::fill_n(counts, rows_, 0);
      if (lane_of(byte) >= bags) continue;
      sampler.draw(first + lane_of(byte), [&, counts](std::span<const std::uint32_t> rows) {
        std::uint8_t* const digits = counts;
#pragma GCC unroll 4
        for (const std::uint32_t row : rows) {
          if (++digits[row] == 0) [[unlikely]] {
            carry(row * kBagLanes + byte);
          }
        }
        totals_[byte] += static_cast<std::uint32_t>(rows.size());
        job.checkpoint();
      });
    }
    for (std::size_t row = 0; row < rows_; row += kSquare) {
      transpose_square(&staging_[row], staging_stride_, &planes_[0][row * kBagLanes + start]);
    }
  }
}

void LaneCounts::weigh(std::span<const double> weights) {
  // The tree trainer rounds weights too, though far more finely.
  constexpr double kErrorOfTrees = 0x1p-10;
  const std::size_t rows = weights.size();
  const std::size_t drawn_planes = planes_.size();
  std::vector<std::uint32_t> largest(rows);
  std::vector<double> relative(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t plane = 0; plane < drawn_planes; ++plane) {
      std::uint8_t digit = 0;
      for (std::size_t byte = 0; byte < kBagLanes; ++byte) {
        digit = std::max(digit, planes_[plane][row * kBagLanes + byte]);
      }
      largest[row] |= std::uint32_t{digit} << (8 * plane);
    }
    relative[row] = largest[row] == 0 ? 0 : weights[row];
  }
  const PowerOfTwo near_one(-range_exponent(0, std::ranges::max(relative)));
  std::ranges::transform(relative, relative.begin(), near_one);
  const double scale = weight_scale(relative, largest);

  PerLane<std::uint32_t> totals{};
  PerLane<double> errors{};
  for (std::size_t row = 0; row < rows; ++row) {
    const double whole = std::max(1.0, nearest_whole(scale * relative[row]));
    const double error = std::abs(whole - scale * relative[row]) + kErrorOfTrees;
    const auto factor = static_cast<std::uint32_t>(whole);
    PerLane<std::uint32_t> line = line_at(row, drawn_planes);
    for (std::size_t byte = 0; byte < kBagLanes; ++byte) {
      errors[byte] += static_cast<std::int32_t>(line[byte]) * error;
      totals[byte] += line[byte] *= factor;
    }
    while (8 * planes_.size() < static_cast<std::size_t>(std::bit_width(largest[row] * factor))) {
      planes_.emplace_back(rows_ * kBagLanes, 0);
    }
    for (std::size_t plane = 0; plane < planes_.size(); ++plane) {
      std::uint8_t* const digits = &planes_[plane][row * kBagLanes];
      for (std::size_t byte = 0; byte < kBagLanes; ++byte) {
        digits[byte] = static_cast<std::uint8_t>(line[byte] >> (8 * plane));
      }
    }
  }
  totals_ = totals;
  errors_ = errors;
}

PerLane<std::uint32_t> LaneCounts::line_at(std::size_t row, std::size_t planes) const {
  PerLane<std::uint32_t> line{};
  for (std::size_t plane = planes; plane-- > 0;) {
    const std::uint8_t* const digits = &planes_[plane][row * kBagLanes];
    for (std::size_t byte = 0; byte < kBagLanes; ++byte)
      line[byte] = line[byte] << 8U | digits[byte];
  }
  return line;
}

[[gnu::noinline]] void LaneCounts::carry(std::size_t place) {
  for (std::size_t plane = 1;; ++plane) {
    if (plane == planes_.size()) planes_.emplace_back(rows_ * kBagLanes, 0);
    if (++planes_[plane][place] != 0) return;
  }
}

}  // namespace bagblend::detail
