#include "learners/pocket/rounding.simd.hpp"

#include <cmath>
#include <cstring>
#include <utility>

BAGBLEND_SIMD_BEGIN

namespace {

template <std::size_t First, std::size_t... Lane>
[[gnu::always_inline]] inline Doubles every_other(Doubles low, Doubles high,
                                                  std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(low, high, (First + 2 * Lane)...);
}

// Lane i of the result is the fold of vectors[i].
template <Fold Kind, std::size_t Count = kDoubles>
[[gnu::always_inline]] inline Doubles fold_each(const Doubles* vectors) {
  if constexpr (Count == 1) {
    return vectors[0];
  } else {
    const Doubles low = fold_each<Kind, Count / 2>(vectors);
    const Doubles high = fold_each<Kind, Count / 2>(vectors + Count / 2);
    const Doubles even = every_other<0>(low, high, std::make_index_sequence<kDoubles>{});
    const Doubles odd = every_other<1>(low, high, std::make_index_sequence<kDoubles>{});
    return Kind == Fold::sum ? even + odd : maximum(even, odd);
  }
}

// Rows go in batches, so that their folds, roots and divisions fill whole vectors.
template <class T>
void round_points_of(const Axes& axes, const MatrixView<T>& view,
                     std::span<const std::uint32_t> rows, std::int16_t* rounded, double* errors) {
  const Placer<T> placer(axes, view);
  const std::size_t stride = axes.stride();
  Buffer<double> buffer(minimum(kDoubles, rows.size()) * stride);
  double* points = buffer.data();
  Doubles squares[kDoubles] = {};
  Doubles peaks[kDoubles] = {};
  double values[kDoubles];
  for (std::size_t first = 0; first < rows.size(); first += kDoubles) {
    const std::size_t count = minimum(kDoubles, rows.size() - first);
    for (std::size_t at = 0; at < count; ++at) placer.place(rows[first + at], points + at * stride);
    for (std::size_t at = 0; at < count; ++at) {
      const Extent extent = extent_of(points + at * stride, stride);
      squares[at] = extent.squares;
      peaks[at] = extent.peaks;
    }
    store(values, maximum(fold_each<Fold::sum>(squares), fold_each<Fold::largest>(peaks)));
#pragma GCC unroll 1
    for (double& value : values) value = stretch_for(value);
    for (std::size_t at = 0; at < count; ++at) {
      squares[at] =
          round_to(rounded + (first + at) * stride, points + at * stride, stride, values[at]);
    }
    const Doubles moved = fold_each<Fold::sum>(squares);
    if (count == kDoubles) {
      store(errors + first, moved);
    } else {
      std::memcpy(errors + first, &moved, count * sizeof(double));
    }
  }
  for (std::size_t index = 0; index < rows.size(); ++index)
    errors[index] = std::sqrt(errors[index]);
}

}  // namespace

void round_points(const Axes& axes, const Features& features, std::span<const std::uint32_t> rows,
                  std::int16_t* points, double* errors) {
  features.visit([&](const auto& view) { round_points_of(axes, view, rows, points, errors); });
}

BAGBLEND_SIMD_END
