// The space that a pocket lives in.
//
// A row becomes a *point*: one coordinate for each of the member's columns, then a constant that
// carries the intercept. A *plane* is a vector of the same width, and its *score* is the dot
// product. Training and prediction share that arithmetic, so they never disagree about a row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

// Points and planes are padded with zeros to a multiple of this, and a dot product keeps this many
// partial sums, whatever the vector width.
inline constexpr std::size_t kPartialSums = 8;

// Within these limits no score overflows, even at 2^24 columns. Training stays inside them, and a
// point far outside the training data is clamped.
extern const double kLargestCoordinate;
inline constexpr double kLargestWeight = 0x1p435;

// coordinate = (value × unit − center) × scale. The unit is a power of two that keeps the
// subtraction in range, or 0 to ignore the value.
struct Axis {
  std::uint64_t column = 0;
  double unit = 1;
  double center = 0;
  double scale = 1;

  bool operator==(const Axis&) const = default;
};

// Axes laid out for vector loads.
class Axes {
 public:
  // `axes` is not empty, and its columns ascend, perhaps with repeats.
  Axes(std::span<const Axis> axes, double constant);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t width() const { return size_ + 1; }
  // The width with its padding.
  [[nodiscard]] std::size_t stride() const { return units.size(); }
  [[nodiscard]] double constant() const { return -centers[size_]; }
  // Whether axis j reads column j.
  [[nodiscard]] bool is_in_order() const { return is_in_order_; }
  [[nodiscard]] Axis operator[](std::size_t index) const {
    return {columns[index], units[index], centers[index], scales[index]};
  }
  [[nodiscard]] std::vector<Axis> list() const;
  [[nodiscard]] Axes select(std::span<const std::uint32_t> indices) const;

  Buffer<std::uint32_t> columns;
  Buffer<double> units;
  Buffer<double> centers;
  Buffer<double> scales;

 private:
  std::size_t size_;
  bool is_in_order_ = true;
};

// One axis for each column of the training data.
Axes fit_axes(const Training& training, bool standardize, bool fit_intercept);

// By axis, over some rows.
struct Moments {
  Buffer<double> largest;
  Buffer<double> sums;
  Buffer<double> squares;

  explicit Moments(std::size_t stride) : largest(stride, 0), sums(stride, 0), squares(stride, 0) {}
};

// `weights` holds one entry per row, or none.
BAGBLEND_DECLARE_KERNELS(void add_moments(const Axes& axes, const Features& features,
                                          std::span<const double> weights, Moments& moments);)

}  // namespace bagblend::detail
