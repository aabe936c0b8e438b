// The kernels of a compiled forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"
#include "sampling/row_bits.hpp"
#include "tree/serve/forest_layout.hpp"

namespace bagblend::detail {

// clang-format off
BAGBLEND_DECLARE_KERNELS(
  // Writes (trees, rows) leaves, as ForestPlan says to report them, and may write kLineRows beyond
  // them. The trees have fewer than 2^32 nodes in all, and share no scratch column. `wanted` is as
  // for Router::route.
  template <class Key>
  void find_leaves(const ForestLayout<Key>& forest, std::size_t first_tree, std::size_t trees,
                   const KeyBlock<Key>& block, const RowSets& wanted, std::uint32_t* leaves);
  // Adds each leaf's row of the table to the next row of the sums.
  void add_table_rows(std::span<const std::uint32_t> leaves, const double* table,
                      std::size_t outputs, double* sums);
)
// clang-format on

}  // namespace bagblend::detail
