// The exact decision tree.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "bagblend/criterion.hpp"
#include "bagblend/learner.hpp"

namespace bagblend {

/// A number of rows, or a fraction of the member's rows, rounded up.
using RowLimit = std::variant<std::int64_t, double>;

/// All of the member's columns, a number or a fraction of them, "sqrt" or "log2".
using ColumnLimit = std::variant<std::monostate, std::int64_t, double, std::string>;

/// None, a weight for each class, or "balanced": the weights that give each class of the member's
/// sample the same total.
using ClassWeights = std::variant<std::monostate, std::vector<double>, std::string>;

enum class Splitter : std::uint8_t {
  /// Every threshold of each column is tried.
  best,
  /// One threshold per column is drawn, between its extremes in the node: extra trees.
  random,
};

struct Tree {
  Criterion criterion = Criterion::automatic;
  std::optional<std::int64_t> max_depth{};
  RowLimit min_samples_split = 2;
  RowLimit min_samples_leaf = 1;
  /// Columns drawn at each node; more are drawn while none can split. "sqrt" makes a bag a random
  /// forest.
  ColumnLimit max_features{};
  Splitter splitter = Splitter::best;
  /// Multiplies the weights of each class's rows. Rows of weight 0 are dropped.
  ClassWeights class_weight{};
  /// With a limit, the leaf whose split decreases the impurity most is split first.
  std::optional<std::int64_t> max_leaf_nodes{};
  /// A split must decrease the impurity by this much, where each node's impurity counts by its
  /// share of the tree's weight. Entropy is in bits.
  double min_impurity_decrease = 0;
  /// The least share of the tree's weight in a leaf; at most 0.5.
  double min_weight_fraction_leaf = 0;
  /// Prunes the tree to the one with the least impurity + ccp_alpha × leaves.
  double ccp_alpha = 0;
  /// Empty, or for each column: 1 if the estimate must never fall as its value grows, -1 if it must
  /// never rise, else 0. With two classes, the estimate is the second one's probability.
  std::vector<int> monotonic_cst{};
  /// Whether a row counts toward a RowLimit as often as it was drawn. If not, it counts once, and a
  /// fraction is of all the training rows, as in scikit-learn's forests.
  bool count_repeats = true;

  /// Throws std::invalid_argument if a parameter is out of range.
  operator Learner() const;
};

}  // namespace bagblend
