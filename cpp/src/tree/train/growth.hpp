// A tree while it grows. Its samples are reordered in place, so that a node is a range of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "tree/train/node.hpp"
#include "tree/train/ranked_table.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

// Tree's parameters, settled for one member.
struct Limits {
  Criterion criterion;
  std::size_t max_depth;
  std::uint32_t min_split;
  std::uint32_t min_leaf;
  std::size_t columns_per_node;
};

// What all the nodes of one member share.
struct Plot {
  const Training& training;
  const RankedTable& table;
  Limits limits;
  std::span<const std::uint32_t> columns;
  Samples samples;
};

// A node that is yet to be split or made a leaf.
struct Bud {
  std::uint32_t first;
  std::uint32_t size;
  std::size_t depth;
  std::uint64_t key;
  TargetScale scale;
};

// A node that was split.
struct Fork {
  // The samples [first, middle) went left and [middle, end) right.
  std::uint32_t first;
  std::uint32_t middle;
  std::uint32_t end;
  std::uint32_t column;
  bool missing_left;
  // The rows whose values the threshold lies between; the higher may be missing.
  std::uint32_t low_row;
  std::uint32_t high_row;
  // In units of 2^unit_exponent.
  double decrease;
  int unit_exponent;
};

// Makes the member from its forks, which are in preorder.
MemberPtr assemble_tree(const Plot& plot, std::span<const Fork> forks);

}  // namespace bagblend::detail
