// A tree while it grows. Its sample is reordered in place, so that a node is a range of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/trainer.hpp"
#include "tree/train/columns/tree_columns.hpp"
#include "tree/train/options.hpp"
#include "tree/train/sample_rows.hpp"
#include "tree/train/splits/monotonic.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

// What all the nodes of one tree share.
struct TreeContext {
  TreeOptions options;
  // 0 for regression.
  std::size_t classes;
  const TreeColumns& columns;
  // The columns that the member drew, ascending.
  std::span<const std::uint32_t> member_columns;
  // By row of `columns`; empty if a row's weight is its count.
  std::span<const double> weights;
  SampleRows sample;
  Job& job;
  bool keep_targets = false;
};

// A node that is yet to be split or made a leaf.
struct PendingNode {
  // Its range of the sample.
  std::uint32_t first;
  std::uint32_t size;
  std::size_t depth;
  std::uint64_t seed;
  TargetScale scale;
  EstimateBounds bounds{};
};

struct GrownSplit {
  // The sample's rows [first, middle) went left and [middle, end) right.
  std::uint32_t first;
  std::uint32_t middle;
  std::uint32_t end;
  std::uint32_t column;
  bool missing_left;
  // The rows whose values the threshold lies between; the higher may be missing.
  std::uint32_t low_row;
  std::uint32_t high_row;
  // How far from the lower value to the higher.
  double fraction;
  // In units of 2^unit_exponent.
  double decrease;
  int unit_exponent;
  // The same as Tree::min_impurity_decrease measures it.
  double improvement;
  // On a constrained column: midway between the two sides' estimates.
  double middle_estimate;
};

// Makes the member from its splits, which are in preorder.
MemberPtr assemble_tree(const TreeContext& tree, std::span<const GrownSplit> splits);

}  // namespace bagblend::detail
