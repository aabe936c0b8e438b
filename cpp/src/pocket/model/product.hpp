// The layout of integer products between rounded vectors (see rounding.hpp).
//
// Coordinates are multiplied a *pair* at a time. A *line* is one rounded vector. A *panel* holds
// many side by side, one a lane, pair after pair.
//
// Where the CPU has more adders than multipliers, products *cross*, by Winograd's identity
//
//   a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) − a₀a₁ − b₀b₁.
//
// Of every three pairs, the first two go this way and the third directly, which keeps all units
// busy. The last two terms belong to one vector each, so they are summed beforehand, as its
// *offset* for each chunk. The identity holds modulo 2^32, so the product is the same integer.
#pragma once

#include <cstddef>

#include "pocket/model/rounding.hpp"

namespace bagblend::detail {

// Kernels may read this many values past the end of a line.
inline constexpr std::size_t kOverrun = 32;

struct Layout {
  [[nodiscard]] std::size_t chunks() const { return chunks_in(pairs); }
  // A line's values are padded to whole vectors, and its offsets follow as 32-bit integers.
  [[nodiscard]] std::size_t offsets_start() const { return round_up(2 * pairs, kOverrun); }
  [[nodiscard]] std::size_t line_size() const {
    return offsets_start() + (crosses ? round_up(2 * chunks(), kOverrun) : 0);
  }
  // A panel's offsets follow its last pair, as if they were more pairs.
  [[nodiscard]] std::size_t panel_pairs() const { return pairs + (crosses ? chunks() : 0); }

  std::size_t pairs = 0;
  bool crosses = false;
};

// For vectors of `width` values, each of which meets `partners` others.
Layout layout_for(std::size_t width, std::size_t partners);

}  // namespace bagblend::detail
