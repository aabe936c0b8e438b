// The kernels of forest prediction, in the terms of forest_layout.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"
#include "sampling/row_bits.hpp"
#include "tree/serve/forest_layout.hpp"

namespace bagblend::detail {

// A block of rows as whole tiles.
template <class Key>
struct Tiles {
  Key* keys;
  std::size_t rows;
  // Keys from one tile to the next.
  std::size_t stride;
  // Keys from a tile to its second copy; 0 if nothing is missing.
  std::size_t second_copy;

  // The key of slot 0.
  [[nodiscard]] Key* row(std::size_t index) const {
    return keys + index / kTileRows<Key> * stride + index % kTileRows<Key>;
  }
};

// clang-format off
BAGBLEND_DECLARE_KERNELS(
  template <class Key>
  void fill_tiles(const Features& block, std::span<const std::uint32_t> columns,
                  const Tiles<Key>& tiles);
  // Writes (trees, rows) tickets, and may write a tile's worth beyond them. The trees have fewer
  // than 2^32 nodes in all. `wanted` is as for Router::route.
  template <class Key>
  void find_tickets(const ForestLayout<Key>& forest, std::size_t first_tree, std::size_t trees,
                    const Tiles<Key>& tiles, const RowSets& wanted, std::uint32_t* tickets);
  // Adds each ticket's row of the table to that ticket's row of sums.
  void add_table_rows(std::span<const std::uint32_t> tickets, const double* table,
                      std::size_t outputs, double* sums);
)
// clang-format on

}  // namespace bagblend::detail
