// The parameters of a Tree, resolved for one member.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagblend/tree.hpp"

namespace bagblend::detail {

struct TreeOptions {
  Criterion criterion;
  std::size_t max_depth;
  // In rows, with repeats if count_repeats.
  std::uint32_t min_split;
  std::uint32_t min_leaf;
  std::size_t columns_per_node;
  // The rest need no resolving.
  const Tree* tree;

  // Of a monotonic constraint; see EstimateBounds. A tree's own columns have none.
  [[nodiscard]] int direction(std::size_t column) const {
    return column < tree->monotonic_cst.size() ? tree->monotonic_cst[column] : 0;
  }
};

// Fractions are of this many rows and columns. The tree's criterion is resolved.
TreeOptions resolve_options(const Tree& tree, std::size_t rows, std::size_t columns);

}  // namespace bagblend::detail
