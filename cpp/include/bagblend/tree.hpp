// The exact decision tree.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "bagblend/criterion.hpp"
#include "bagblend/learner.hpp"

namespace bagblend {

/// A number of rows, repeats included, or a fraction of the member's rows, rounded up.
using RowLimit = std::variant<std::int64_t, double>;

/// All of the member's columns, a number or a fraction of them, "sqrt" or "log2".
using ColumnLimit = std::variant<std::monostate, std::int64_t, double, std::string>;

struct Tree {
  Criterion criterion = Criterion::automatic;
  std::optional<std::int64_t> max_depth{};
  RowLimit min_samples_split = 2;
  RowLimit min_samples_leaf = 1;
  /// Columns drawn at each node; more are drawn while none can split. "sqrt" makes a bag a random
  /// forest.
  ColumnLimit max_features{};

  /// Throws std::invalid_argument if a parameter is out of range.
  operator Learner() const;
};

}  // namespace bagblend
