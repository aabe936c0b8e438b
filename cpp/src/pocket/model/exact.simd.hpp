// The float64 arithmetic that defines a pocket's answers. It gives the same bits on every
// instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "pocket/model/axes.hpp"
#include "runtime/fold.simd.hpp"
#include "runtime/simd.hpp"
#include "runtime/widen.simd.hpp"

BAGBLEND_SIMD_BEGIN

using Doubles = Vec<double>;
inline constexpr std::size_t kDoubles = kLanes<double>;

[[gnu::always_inline]] inline Doubles magnitude(Doubles values) { return maximum(values, -values); }

// Turns rows into points.
template <class T>
class Placer {
 public:
  Placer(const Axes& axes, const MatrixView<T>& view)
      : view_(view),
        stride_(axes.stride()),
        columns_(axes.columns.data()),
        units_(axes.units.data()),
        centers_(axes.centers.data()),
        scales_(axes.scales.data()) {
    // Whole vectors run past the end of a row, which is safe while more of the matrix follows.
    if (axes.is_in_order() && view.column_stride == 1 && view.row_stride > 0) {
      const std::size_t overrun = stride_ - minimum(stride_, view.columns);
      loadable_rows_ = view.rows - minimum(view.rows, divide_up(overrun, view.row_stride));
    }
  }

  // Writes the row's point, with no clamp.
  [[gnu::always_inline]] void place_freely(std::size_t row, double* point) const {
    write<false>(row, point);
  }
  [[gnu::always_inline]] void place(std::size_t row, double* point) const {
    write<true>(row, point);
  }
  // Starts to fetch the row's first cache lines.
  [[gnu::always_inline]] void prefetch(std::size_t row) const {
    if (!is_loadable(row)) return;
    const std::size_t step = 64 / sizeof(T);
    for (std::size_t column = 0; column < minimum(stride_, 8 * step); column += step) {
      __builtin_prefetch(&view_(row, column));
    }
  }

  [[nodiscard]] bool is_loadable(std::size_t row) const { return row < loadable_rows_; }
  [[nodiscard]] const T* start_of(std::size_t row) const { return &view_(row, 0); }
  // One vector of a row's point.
  template <bool IsLoadable, bool Clamps = true>
  [[nodiscard, gnu::always_inline]] Doubles coordinates(const T* start, std::size_t at) const {
    const Doubles values = IsLoadable ? load_as<double>(start + at)
                                      : gather(start, at, std::make_index_sequence<kDoubles>{});
    const Doubles units = load(units_ + at);
    // The lanes past the row may hold anything, NaN included.
    const Doubles scaled = units != 0 ? values * units : Doubles{};
    const Doubles result = (scaled - load(centers_ + at)) * load(scales_ + at);
    if constexpr (!Clamps) return result;
    return maximum(minimum(result, broadcast(limit_)), broadcast(-limit_));
  }

 private:
  template <bool Clamps>
  [[gnu::always_inline]] void write(std::size_t row, double* __restrict point) const {
    if (is_loadable(row)) {
      for (std::size_t at = 0; at < stride_; at += kDoubles) {
        store(point + at, coordinates<true, Clamps>(start_of(row), at));
      }
    } else {
      for (std::size_t at = 0; at < stride_; at += kDoubles) {
        store(point + at, coordinates<false, Clamps>(start_of(row), at));
      }
    }
  }

  template <std::size_t... Lane>
  [[gnu::always_inline]] Doubles gather(const T* values, std::size_t at,
                                        std::index_sequence<Lane...> /*all*/) const {
    return Doubles{values[columns_[at + Lane] * view_.column_stride]...};
  }

  MatrixView<T> view_;
  std::size_t stride_;
  std::size_t loadable_rows_ = 0;
  double limit_ = kLargestCoordinate;
  const std::uint32_t* columns_;
  const double* units_;
  const double* centers_;
  const double* scales_;
};

[[gnu::always_inline]] inline double score(const double* plane, const double* point,
                                           std::size_t stride) {
  constexpr std::size_t kVectors = kPartialSums / kDoubles;
  Doubles sums[kVectors] = {};
  for (std::size_t at = 0; at < stride; at += kPartialSums) {
    for (std::size_t part = 0; part < kVectors; ++part) {
      sums[part] += load(plane + at + part * kDoubles) * load(point + at + part * kDoubles);
    }
  }
  if constexpr (kVectors == 4) return fold<Fold::sum>((sums[0] + sums[2]) + (sums[1] + sums[3]));
  if constexpr (kVectors == 2) return fold<Fold::sum>(sums[0] + sums[1]);
  return fold<Fold::sum>(sums[0]);
}

// The class that planes[0], planes[1], ... give a point. One plane stands for two classes.
template <class Planes>
[[gnu::always_inline]] inline std::uint32_t classify(const Planes& planes, std::size_t count,
                                                     const double* point, std::size_t stride) {
  double best = score(planes[0], point, stride);
  if (count == 1) return best > 0 ? 1 : 0;
  std::uint32_t winner = 0;
  for (std::uint32_t label = 1; label < count; ++label) {
    const double rival = score(planes[label], point, stride);
    winner = rival > best ? label : winner;
    best = maximum(rival, best);
  }
  return winner;
}

BAGBLEND_SIMD_END
