#include "data/scan.hpp"

#include <bit>
#include <limits>

#include "runtime/random.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

// A matrix as lines along whichever direction lies closer in memory.
template <class T>
struct Lines {
  explicit Lines(const MatrixView<T>& view)
      : are_rows(view.rows == 1 || (view.columns > 1 && view.column_stride <= view.row_stride)),
        count(are_rows ? view.rows : view.columns),
        length(are_rows ? view.columns : view.rows),
        spacing(are_rows ? view.row_stride : view.column_stride),
        step(are_rows ? view.column_stride : view.row_stride) {}

  bool are_rows;
  std::size_t count;
  std::size_t length;
  std::size_t spacing;
  std::size_t step;
};

template <class T>
NonFinite find_in(const MatrixView<T>& view) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  Lines<T> lines(view);
  if (lines.spacing == lines.length * lines.step) {
    lines.length *= std::exchange(lines.count, 1);
  }
  NonFinite found;
  const Vec<T> zero{};
  Vec<T> largest{};
  auto missing = zero != zero;
  for (std::size_t line = 0; line < lines.count; ++line) {
    const T* values = view.data + line * lines.spacing;
    std::size_t at = 0;
    for (; lines.step == 1 && at + kLanes<T> <= lines.length; at += kLanes<T>) {
      const Vec<T> vector = load(values + at);
      missing |= vector != vector;
      largest = maximum(maximum(vector, -vector), largest);
    }
    for (; at < lines.length; ++at) {
      const T value = values[at * lines.step];
      found.missing |= value != value;
      found.infinite |= value == kInfinity || value == -kInfinity;
    }
  }
  found.missing |= mask_bits(missing) != 0;
  found.infinite |= mask_bits(largest == broadcast(kInfinity)) != 0;
  return found;
}

// Adding zero turns -0.0 into 0.0, and every NaN counts as the same.
std::uint64_t hash_value(double value, std::uint64_t place) {
  return mix((value == value ? std::bit_cast<std::uint64_t>(value + 0.0) : 1) + place);
}

template <class T>
std::uint64_t hash_in(const MatrixView<T>& view, std::size_t first_row) {
  constexpr std::uint64_t kRowStep = kGoldenStep;
  constexpr std::uint64_t kColumnStep = mix(kGoldenStep) | 1U;
  const Lines<T> lines(view);
  const std::uint64_t along = lines.are_rows ? kColumnStep : kRowStep;
  const std::uint64_t across = lines.are_rows ? kRowStep : kColumnStep;
  std::uint64_t sum = 0;
  for (std::size_t line = 0; line < lines.count; ++line) {
    const T* values = view.data + line * lines.spacing;
    std::uint64_t place = first_row * kRowStep + line * across;
    for (std::size_t at = 0; at < lines.length; ++at, place += along) {
      sum += hash_value(values[at * lines.step], place);
    }
  }
  return sum;
}

}  // namespace

NonFinite find_non_finite(const Features& block) {
  const auto* singles = block.as<float>();
  return singles != nullptr ? find_in(*singles) : find_in(*block.as<double>());
}

std::uint64_t hash_values(const Features& block, std::size_t first_row) {
  const auto* singles = block.as<float>();
  return singles != nullptr ? hash_in(*singles, first_row)
                            : hash_in(*block.as<double>(), first_row);
}

BAGBLEND_SIMD_END
