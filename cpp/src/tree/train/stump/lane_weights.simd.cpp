// Real weights as whole factors of the lanes' counts.
#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "runtime/simd.hpp"
#include "tree/train/splits/targets.hpp"
#include "tree/train/stump/lane_counts.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// The tree trainer rounds weights too, to at most 2^-20 of a lane's unit. This bounds what that
// adds to a row's error, and is half of what it and the rounding of weighted targets add to its
// root's.
constexpr double kErrorOfTrees = 0x1p-10;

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

// At least each row's largest count.
std::vector<std::uint32_t> largest_counts(const std::vector<CountPlane>& planes, std::size_t rows) {
  std::vector<std::uint32_t> largest(rows);
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    const std::uint8_t* digits = planes[plane].data();
    for (std::size_t row = 0; row < rows; ++row, digits += kMemberLanes) {
      std::uint8_t digit = 0;
      for (std::size_t byte = 0; byte < kMemberLanes; ++byte) digit = std::max(digit, digits[byte]);
      largest[row] |= std::uint32_t{digit} << (8 * plane);
    }
  }
  return largest;
}

[[gnu::always_inline]] inline PerLane<std::int32_t> read_line(std::span<const CountPlane> planes,
                                                              std::size_t row) {
  PerLane<std::int32_t> line{};
  for (std::size_t plane = planes.size(); plane-- > 0;) {
    const std::uint8_t* const digits = &planes[plane][row * kMemberLanes];
    for (std::size_t byte = 0; byte < kMemberLanes; ++byte)
      line[byte] = line[byte] * 256 + digits[byte];
  }
  return line;
}

[[gnu::always_inline]] inline void write_line(const PerLane<std::uint32_t>& line,
                                              std::span<CountPlane> planes, std::size_t row) {
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    std::uint8_t* const digits = &planes[plane][row * kMemberLanes];
    for (std::size_t byte = 0; byte < kMemberLanes; ++byte) {
      digits[byte] = static_cast<std::uint8_t>(line[byte] >> (8 * plane));
    }
  }
}

}  // namespace

void weigh_counts(std::span<const double> weights, std::vector<CountPlane>& planes,
                  PerLane<std::uint32_t>& totals, PerLane<WeightError>& errors) {
  const std::size_t rows = weights.size();
  const std::size_t drawn_planes = planes.size();
  const std::vector<std::uint32_t> largest = largest_counts(planes, rows);
  std::vector<double> relative(rows);
  for (std::size_t row = 0; row < rows; ++row) relative[row] = largest[row] == 0 ? 0 : weights[row];
  const PowerOfTwo near_one(-range_exponent(0, std::ranges::max(relative)));
  std::ranges::transform(relative, relative.begin(), near_one);
  const double scale = weight_scale(relative, largest);

  PerLane<std::uint32_t> weighed{};
  PerLane<double> gaps{};
  PerLane<double> squares{};
  for (std::size_t row = 0; row < rows; ++row) {
    const double truth = scale * relative[row];
    const double whole = std::max(1.0, nearest_whole(truth));
    const double gap = std::abs(whole - truth);
    const double root_gap = std::sqrt(whole) - std::sqrt(truth);
    const auto factor = static_cast<std::uint32_t>(whole);
    const PerLane<std::int32_t> counts = read_line({planes.data(), drawn_planes}, row);
    PerLane<std::uint32_t> line;
    for (std::size_t byte = 0; byte < kMemberLanes; ++byte) {
      gaps[byte] += counts[byte] * gap;
      squares[byte] += counts[byte] * (root_gap * root_gap);
      weighed[byte] += line[byte] = counts[byte] * factor;
    }
    while (8 * planes.size() < static_cast<std::size_t>(std::bit_width(largest[row] * factor))) {
      planes.emplace_back(planes.front().size(), 0);
    }
    write_line(line, planes, row);
  }
  for (std::size_t byte = 0; byte < kMemberLanes; ++byte) {
    errors[byte] = {gaps[byte] + kErrorOfTrees * totals[byte],
                    std::sqrt(squares[byte]) + 2 * kErrorOfTrees * std::sqrt(totals[byte])};
  }
  totals = weighed;
}

BAGBLEND_SIMD_END
