// Training data, and the names that travel with a model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"

namespace bagblend {

inline constexpr std::size_t kMaxClasses = std::size_t{1} << 20U;
inline constexpr std::size_t kMaxColumns = std::size_t{1} << 24U;

/// A label, category or parameter as the user wrote it. Text is UTF-8; monostate is "none".
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

/// What the numbers mean. Every part is optional.
struct Schema {
  /// labels[k] is the user's name for class k.
  std::vector<Value> labels{};
  /// One name a column.
  std::vector<std::string> column_names{};
  /// By column: categories[column][code] is the category that the feature value `code` stands for.
  std::map<std::size_t, std::vector<Value>> categories{};

  bool operator==(const Schema&) const = default;
};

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

/// A hash of the features, labels and targets that ignores element type and memory order.
std::uint64_t fingerprint(const Dataset& data, const Execution& execution = {});

}  // namespace bagblend
