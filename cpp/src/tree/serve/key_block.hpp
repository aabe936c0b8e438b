// A block of rows in the form that a compiled forest reads.
//
// A *key* is an unsigned integer that sorts as a float or double does, so that a step down a tree
// is a compare and an add-with-carry. 32-bit keys serve float rows, and 64-bit keys any rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "bagblend/matrix.hpp"
#include "data/sortable_key.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

// NaN's key, just above every number's. Those above it mark leaves.
template <class Key>
inline constexpr Key kMissingKey =
    sortable_key<Key>(std::numeric_limits<RealOf<Key>>::infinity()) + 1;

// The rows whose keys in one column fill a cache line.
template <class Key>
inline constexpr std::size_t kLineRows = 64 / sizeof(Key);

// Rows come in groups of kLineRows, and a group has one line per column. If values are missing, a
// second copy of the group follows in which NaN has the lowest key, for splits that send it left.
template <class Key>
struct KeyBlock {
  Key* keys;
  std::size_t rows;
  // Keys from one group to the next.
  std::size_t stride;
  // Keys from a group to its second copy; 0 if nothing is missing.
  std::size_t second_copy;

  // Its key in the first column.
  [[nodiscard]] Key* row(std::size_t index) const {
    return keys + index / kLineRows<Key> * stride + index % kLineRows<Key>;
  }
};

// clang-format off
BAGBLEND_DECLARE_KERNELS(
  // Fills the block's first columns from these `columns` of the features.
  template <class Key>
  void fill_keys(const Features& features, std::span<const std::uint32_t> columns,
                 const KeyBlock<Key>& block);
)
// clang-format on

}  // namespace bagblend::detail
