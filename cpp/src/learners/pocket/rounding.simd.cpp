#include "learners/pocket/rounding.simd.hpp"

#include <cmath>

BAGBLEND_SIMD_BEGIN

namespace {

// Each step ends in a slow chain of sums, a root or a division. Taking a batch of rows through one
// step at a time lets their chains overlap.
template <class T>
void round_points_of(const Axes& axes, const MatrixView<T>& view,
                     std::span<const std::uint32_t> rows, std::int16_t* rounded, double* errors) {
  constexpr std::size_t kLargestBatch = 16;
  const Placer<T> placer(axes, view);
  const std::size_t stride = axes.stride();
  const std::size_t batch = minimum(minimum(kLargestBatch, rows.size()), divide_up(2048, stride));
  Buffer<double> buffer(batch * stride);
  double* points = buffer.data();
  double stretches[kLargestBatch];
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const std::size_t count = minimum(batch, rows.size() - first);
    for (std::size_t at = 0; at < count; ++at) placer.place(rows[first + at], points + at * stride);
    for (std::size_t at = 0; at < count; ++at)
      stretches[at] = span_squared(points + at * stride, stride);
    for (std::size_t at = 0; at < count; ++at) stretches[at] = stretch_for(stretches[at]);
    for (std::size_t at = 0; at < count; ++at) {
      errors[first + at] =
          round_to(rounded + (first + at) * stride, points + at * stride, stride, stretches[at]);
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
