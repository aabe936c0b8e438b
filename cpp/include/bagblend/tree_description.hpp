// A fitted stump or tree, laid out for reading.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "bagblend/learner.hpp"

namespace bagblend {

struct TreeNode {
  std::size_t depth = 0;
  /// Indices of the children; both 0 in a leaf.
  std::size_t left = 0;
  std::size_t right = 0;
  std::size_t column = 0;
  /// x <= threshold goes left. Infinite where the split is present against missing.
  double threshold = 0;
  bool missing_goes_left = false;
  /// In a leaf: (class, probability) for each class present, or (0, estimate) for regression.
  std::vector<std::pair<std::uint32_t, double>> outputs{};
  /// If set, x is not the column's value but what this one of describe_encodings makes of it.
  std::optional<std::size_t> encoding{};
};

/// The nodes in depth-first order, left before right.
std::vector<TreeNode> describe_tree(const Member& member);

/// A number that one tree gives each category of a column, so that a threshold picks a set of them.
struct Encoding {
  std::uint32_t column = 0;
  /// One for each code from 0 up, then one for any other code, then one for a missing value. All
  /// are finite.
  std::vector<float> values{};
};

std::vector<Encoding> describe_encodings(const Member& member);

/// The training rows that reached a node. A weight or variance has at least 11 significant digits.
struct NodeStatistics {
  /// The sum of each row's weight times the number of times that it was drawn.
  double weight = 0;
  /// A row that was drawn twice counts once.
  std::size_t rows = 0;
  /// Of the targets, by those weights; 0 for classes.
  double variance = 0;
};

/// In the order of describe_tree. Refuses a tree that release 0.1 trained, which has none.
std::vector<NodeStatistics> node_statistics(const Member& member);

}  // namespace bagblend
