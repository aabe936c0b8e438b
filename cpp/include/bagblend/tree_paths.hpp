// Where rows go in a bag of stumps or trees. Nodes are numbered as in describe_tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/bag.hpp"

namespace bagblend {

/// (rows, members): the node of the leaf that each row reaches in each member.
Matrix<std::uint32_t> apply(const Bag& bag, const Features& features,
                            const Execution& execution = {});

/// The nodes that each row passes, in compressed rows.
struct DecisionPaths {
  /// Row by row, ascending. Node n of member t is member_starts[t] + n.
  std::vector<std::int64_t> nodes{};
  /// Where each row starts in `nodes`, then the end.
  std::vector<std::int64_t> row_starts{};
  /// The nodes before each member, then the total.
  std::vector<std::int64_t> member_starts{};
};

/// The paths from the roots to `leaves`, which are what apply returned, row by row.
DecisionPaths decision_paths(const Bag& bag, std::span<const std::uint32_t> leaves);

}  // namespace bagblend
