// A set of units, and how many to draw from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/function_ref.hpp"

namespace bagblend::detail {

using RowSink = FunctionRef<void(std::span<const std::uint32_t>)>;

// No chunk passed to a RowSink is longer.
inline constexpr std::size_t kDrawChunk = 2048;

// Weights as shares of the largest, cut to 24 significant bits so that scaling all of them, which
// disturbs the last bits, gives the same result.
std::vector<double> relative_weights(std::span<const double> weights);

class Pool {
 public:
  // Holds `units`, or 0 to size - 1 if that is empty. `weights` is empty, or one positive weight a
  // unit for draws with replacement.
  Pool(std::size_t size, std::size_t quota, bool with_replacement,
       std::vector<std::uint32_t> units = {}, std::span<const double> weights = {});

  // Without replacement, units come in the order that the pool holds them.
  void draw(std::uint64_t key, RowSink sink) const;

 private:
  // One cell of Walker's alias table: a coin below `keep` picks the cell, any other the alias.
  struct Cell {
    std::uint32_t keep;
    std::uint32_t alias;
  };

  void build_alias_table(std::span<const double> weights);
  void draw_with_replacement(std::uint64_t key, RowSink sink) const;
  void draw_without_replacement(std::uint64_t key, RowSink sink) const;
  void deliver(std::span<std::uint32_t> positions, RowSink sink) const;

  std::uint32_t size_;
  std::size_t quota_;
  bool with_replacement_;
  std::vector<std::uint32_t> units_;
  std::vector<Cell> cells_;
};

}  // namespace bagblend::detail
