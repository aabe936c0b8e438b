#include "pocket/model/exact.simd.hpp"

#include "pocket/model/pocket_member.hpp"

BAGBLEND_SIMD_BEGIN

namespace {

template <class T>
void add_moments_of(const Axes& axes, const MatrixView<T>& view, std::span<const double> weights,
                    Moments& moments) {
  const Placer<T> placer(axes, view);
  const std::size_t stride = axes.stride();
  Buffer<double> buffer(stride);
  double* point = buffer.data();
  double* largest = moments.largest.data();
  double* sums = moments.sums.data();
  double* squares = moments.squares.data();
  for (std::size_t row = 0; row < view.rows; ++row) {
    placer.place_freely(row, point);
    const double weight = weights.empty() ? 1 : weights[row];
    for (std::size_t at = 0; at < stride; at += kDoubles) {
      const Doubles values = load(point + at);
      store(largest + at, maximum(load(largest + at), magnitude(values)));
      store(sums + at, load(sums + at) + weight * values);
      store(squares + at, load(squares + at) + weight * values * values);
    }
  }
}

template <class T>
void classify_rows_of(const PocketMember& member, const MatrixView<T>& view,
                      std::span<const std::uint32_t> rows, std::uint32_t* labels, double* point) {
  constexpr std::size_t kAhead = 8;
  const Placer<T> placer(member.axes(), view);
  const PlaneList planes = member.planes();
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (index + kAhead < rows.size()) placer.prefetch(rows[index + kAhead]);
    placer.place(rows[index], point);
    labels[index] = classify(planes, planes.count, point, planes.stride);
  }
}

template <class T>
void score_rows_of(const PocketMember& member, const MatrixView<T>& view, double* scores) {
  const Placer<T> placer(member.axes(), view);
  const PlaneList planes = member.planes();
  Buffer<double> point(planes.stride);
  for (std::size_t row = 0; row < view.rows; ++row) {
    placer.place(row, point.data());
    for (std::size_t plane = 0; plane < planes.count; ++plane) {
      *scores++ = score(planes[plane], point.data(), planes.stride);
    }
  }
}

}  // namespace

void add_moments(const Axes& axes, const Features& features, std::span<const double> weights,
                 Moments& moments) {
  features.visit([&](const auto& view) { add_moments_of(axes, view, weights, moments); });
}

void classify_rows(const PocketMember& member, const Features& features,
                   std::span<const std::uint32_t> rows, std::uint32_t* labels, double* point) {
  features.visit([&](const auto& view) { classify_rows_of(member, view, rows, labels, point); });
}

void score_rows(const PocketMember& member, const Features& features, double* scores) {
  features.visit([&](const auto& view) { score_rows_of(member, view, scores); });
}

BAGBLEND_SIMD_END
