// A sketch's arithmetic; sketch.hpp gives the error bound.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

#include "pocket/serve/sketch.hpp"
#include "runtime/fold.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

using Floats = Vec<float>;
inline constexpr std::size_t kFloats = kLanes<float>;

template <class Half, std::size_t... Lane>
[[gnu::always_inline]] inline Floats join(Half low, Half high,
                                          std::index_sequence<Lane...> /*all*/) {
  return __builtin_shufflevector(low, high, Lane...);
}

template <class T>
[[gnu::always_inline]] inline Floats load_floats(const T* source) {
  if constexpr (std::is_same_v<T, float>) {
    return load(source);
  } else {
    using Half = Vec<float, kFloats / 2>;
    return join(__builtin_convertvector(load(source), Half),
                __builtin_convertvector(load(source + kFloats / 2), Half),
                std::make_index_sequence<kFloats>{});
  }
}

// For a score that took `depth` additions, on a point whose coordinates' squares add up to
// `square`.
[[gnu::always_inline]] inline float sketch_band(const Sketch& sketch, std::size_t depth,
                                                float square) {
  return 0x1p-23F * (static_cast<float>(depth + 6) * std::sqrt(square + sketch.least_square) +
                     4 * sketch.offsets_length);
}

// One member's vote on one row of adjacent values, unless it is in doubt.
template <class T>
std::optional<bool> sketch_vote(const Sketch& sketch, std::size_t member, const T* values,
                                std::size_t columns) {
  const float* plane = sketch.plane(member);
  Floats scores{};
  Floats squares{};
  T last[kFloats] = {};
  const std::size_t whole = columns - columns % kFloats;
  for (std::size_t at = whole; at < columns; ++at) last[at - whole] = values[at];
  // Summing in runs keeps the depth, and so the band, small.
  constexpr std::size_t kRun = 16;
  for (std::size_t first = 0; first < columns; first += kRun * kFloats) {
    Floats run_scores{};
    Floats run_squares{};
    for (std::size_t at = first; at < minimum(first + kRun * kFloats, columns); at += kFloats) {
      const Floats point = multiply_add(load_floats(at < whole ? values + at : last),
                                        load(&sketch.slopes[at]), -load(&sketch.offsets[at]));
      run_scores = multiply_add(point, load(plane + at), run_scores);
      run_squares = multiply_add(point, point, run_squares);
    }
    scores += run_scores;
    squares += run_squares;
  }
  const std::size_t depth = kRun + columns / (kRun * kFloats) + 6;
  const float score = fold<Fold::sum>(scores) + sketch.intercepts[member];
  if (std::abs(score) > sketch_band(sketch, depth, fold<Fold::sum>(squares))) {
    return score > 0;
  }
  return std::nullopt;
}

BAGBLEND_SIMD_END
