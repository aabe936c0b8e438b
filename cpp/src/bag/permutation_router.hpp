// Where a member sends rows when one column at a time takes its value from another row,
// its *donor*.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/matrix.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

inline constexpr std::size_t kMaxPermutedRows = 128;

// The most rows that a router takes at a time.
inline std::size_t permuted_tile_rows(const Features& features) {
  return std::min(kMaxPermutedRows, divide_up(std::size_t{1} << 17U, features.columns()));
}

// With its donor's value in `column`, the row at `place` in the tile reaches `leaf`.
struct PermutedLeaf {
  std::uint32_t place;
  std::uint32_t column;
  std::uint32_t leaf;
};

// One router serves one thread.
class PermutationRouter {
 public:
  virtual ~PermutationRouter() = default;

  // Writes each row's own leaf, and lists the other leaf of every (row, column) that changes it.
  // `columns` ascend, and are all that the member reads. The list lasts until the next call.
  virtual std::span<const PermutedLeaf> route(std::size_t member,
                                              std::span<const std::uint32_t> columns,
                                              std::span<const std::uint32_t> rows,
                                              const std::uint32_t* donors, std::uint32_t* leaves,
                                              Job& job) = 0;
};

}  // namespace bagblend::detail
