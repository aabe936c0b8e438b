// Makes a TreeMember from its nodes, which are added depth first, left before right.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tree/model/tree_member.hpp"

namespace bagblend::detail {

class TreeBuilder {
 public:
  // `classes` is 0 for regression. `splits` only reserves room.
  TreeBuilder(std::size_t classes, std::size_t splits);

  // Returns the number by which conditions refer to it. The tree keeps only those that they use.
  std::uint32_t add_encoding(Encoding encoding);
  // `importance` is the split's share of the tree's whole impurity decrease.
  void add_split(const Condition& condition, float importance);

  // Each adds a leaf. A tree whose statistics are unknown gives every leaf 0 rows.
  void add_estimate(double estimate, const NodeStatistics& statistics);
  void add_class(std::uint32_t label, const NodeStatistics& statistics);
  // Labels ascend, and weights are in any unit. Zeros are skipped.
  void add_class_weights(std::span<const ClassWeight> weights, const NodeStatistics& statistics);
  // The same, but the weights are kept as they are.
  void add_probabilities(std::span<const ClassWeight> weights, const NodeStatistics& statistics);

  // Keeps the targets of the leaf just added. A tree does so for every leaf or for none.
  template <class TargetOf, class WeightOf>
  void keep_targets(std::size_t rows, const TargetOf& target_of, const WeightOf& weight_of) {
    leaf_rows_.resize(rows);
    for (std::size_t row = 0; row < rows; ++row) leaf_rows_[row] = {target_of(row), weight_of(row)};
    targets_.add(leaf_rows_, leaves_.estimate(static_cast<std::uint32_t>(leaves_.size() - 1)));
  }
  // The same for all leaves at once.
  void keep_targets(LeafTargets targets) { targets_ = std::move(targets); }

  [[nodiscard]] MemberPtr finish();

 private:
  std::vector<Encoding> take_used_encodings();
  void attach(std::uint32_t link);
  void attach_leaf(const NodeStatistics& statistics);

  std::vector<Split> splits_;
  std::vector<float> importances_;
  Leaves leaves_;
  std::vector<NodeStatistics> statistics_;
  std::vector<Encoding> encodings_;
  LeafTargets targets_;
  std::vector<WeightedTarget> leaf_rows_;
  // The splits that still lack a child, from the root down.
  std::vector<std::uint32_t> open_;
};

}  // namespace bagblend::detail
