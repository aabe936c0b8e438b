// The parameters of a Tree, resolved for one member.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagblend/tree.hpp"

namespace bagblend::detail {

struct TreeOptions {
  Criterion criterion;
  std::size_t max_depth;
  // In rows, repeats included.
  std::uint32_t min_split;
  std::uint32_t min_leaf;
  std::size_t columns_per_node;
};

// For a member of this many rows, repeats included, and columns. The tree's criterion is resolved.
TreeOptions resolve_options(const Tree& tree, std::size_t rows, std::size_t columns);

}  // namespace bagblend::detail
