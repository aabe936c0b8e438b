#include "pocket/model/rounding.simd.hpp"

#include <cmath>
#include <cstring>

BAGBLEND_SIMD_BEGIN

namespace {

// Rows go side by side, so that they share the loads of the axes, and their folds, roots and
// divisions fill whole vectors. The errors come out squared.
template <std::size_t Count, bool IsLoadable, class T>
[[gnu::noinline]] void round_batch(const Placer<T> placer, std::size_t stride,
                                   const std::uint32_t* rows, double* __restrict exact,
                                   std::int16_t* rounded, std::size_t spacing, double* errors) {
  const T* starts[Count];
  for (std::size_t index = 0; index < Count; ++index) starts[index] = placer.start_of(rows[index]);
  double stretches[Count];
  const Doubles spans = spans_squared<Count>(stride, [&](std::size_t index, std::size_t at) {
    const Doubles values = placer.template coordinates<IsLoadable>(starts[index], at);
    store(exact + index * stride + at, values);
    return values;
  });
  std::memcpy(stretches, &spans, sizeof stretches);
#pragma GCC unroll 1
  for (double& value : stretches) value = stretch_for(value);
  const Doubles moved = round_to(rounded, spacing, exact, stride, stretches);
  std::memcpy(errors, &moved, Count * sizeof(double));
}

template <class T>
void round_points_of(const Axes& axes, const MatrixView<T>& view,
                     std::span<const std::uint32_t> rows, std::int16_t* points, std::size_t spacing,
                     double* errors) {
  const Placer<T> placer(axes, view);
  const std::size_t stride = axes.stride();
  Buffer<double> scratch(minimum(kDoubles, rows.size()) * stride);
  for (std::size_t first = 0, count = 0; first < rows.size(); first += count) {
    count = first + kDoubles <= rows.size() ? kDoubles : 1;
    const auto round = count == 1 ? round_batch<1, false, T>
                       : placer.is_loadable(rows[first + count - 1])
                           ? round_batch<kDoubles, true, T>
                           : round_batch<kDoubles, false, T>;
    round(placer, stride, &rows[first], scratch.data(), points + first * spacing, spacing,
          errors + first);
  }
  for (double& error : std::span(errors, rows.size())) error = std::sqrt(error);
}

}  // namespace

void round_points(const Axes& axes, const Features& features, std::span<const std::uint32_t> rows,
                  std::int16_t* points, std::size_t spacing, double* errors) {
  features.visit(
      [&](const auto& view) { round_points_of(axes, view, rows, points, spacing, errors); });
}

BAGBLEND_SIMD_END
