// Where a member sends rows when one column at a time takes its value from another row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/member.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {

// With its donor's value in `column`, the row at `place` in the tile reaches `leaf`.
struct Detour {
  std::uint32_t place;
  std::uint32_t column;
  std::uint32_t leaf;
};

// Takes rows a tile at a time. One finder serves one thread.
class DetourFinder {
 public:
  explicit DetourFinder(const Features& features);

  // The most rows for one call of find().
  [[nodiscard]] std::size_t tile_rows() const { return tile_rows_; }

  // Writes each row's own leaf, and lists a detour for at least every (row, column) that changes
  // it. `columns` ascend, and are all that the member reads. The list lasts until the next call.
  std::span<const Detour> find(const Member& member, std::span<const std::uint32_t> columns,
                               std::span<const std::uint32_t> rows, const std::uint32_t* donors,
                               std::uint32_t* leaves, Job& job);

 private:
  template <class T>
  struct Tile;

  template <class T>
  std::size_t find_forks(const Tile<T>& tile, const Split* splits, std::uint32_t* leaves);
  template <class T>
  void follow_forks(const Tile<T>& tile, const Split* splits, std::size_t forks);
  template <class T>
  std::size_t try_each_column(const Tile<T>& tile, const Member& member,
                              std::span<const std::uint32_t> columns, const std::uint32_t* leaves,
                              Job& job);

  const Features& features_;
  std::size_t tile_rows_;
  // Room for every (row, column) of a tile, and one to spare.
  Buffer<Detour> detours_;
  // By (row, column); all zero between calls.
  Buffer<std::uint8_t> has_forked_;
  // The tile's values, for members that are not trees.
  Buffer<double> copy_;
};

}  // namespace bagblend::detail
