// Training data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"
#include "bagblend/schema.hpp"

namespace bagblend {

inline constexpr std::size_t kMaxClasses = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxColumns = std::size_t{1} << 24U;

/// Give `labels` to classify or `targets` to regress. Spans hold one entry a row.
struct Dataset {
  Features features{};
  /// Classes numbered from 0.
  std::span<const std::int32_t> labels{};
  std::span<const double> targets{};
  /// Optional, none negative. Rows of weight zero are dropped before anything else.
  std::span<const double> weights{};
  /// Optional. Rows with equal entries are drawn together.
  std::span<const std::int32_t> groups{};
  Schema schema{};
};

/// A hash of the features, labels and targets that ignores element type and memory order. A sparse
/// table's differs from the same dense table's.
std::uint64_t fingerprint(const Dataset& data, const Execution& execution = {});

}  // namespace bagblend
