// A node's ranks in a few columns, copied side by side. Searching and partitioning then read them
// in vectors, and miss the CPU's cache only once between them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tree/train/node.hpp"

namespace bagblend::detail {

// With more columns than this, they are better used as the lanes of a vector.
inline constexpr std::size_t kFewColumns = 4;

class RankCache {
 public:
  // Must be called when the node changes.
  void clear() { size_ = 0; }
  // Replaces the cached columns with up to kFewColumns others.
  void fill(const Node& node, std::span<const std::uint32_t> columns);
  // Replaces the cached columns with one whose ranks the caller writes to the result.
  std::uint32_t* reserve(const Node& node, std::uint32_t column);
  // The rank of each of the node's rows. A column that is not cached replaces those that are.
  std::span<const std::uint32_t> ranks(const Node& node, std::uint32_t column);

 private:
  template <std::size_t Count>
  void copy(const Node& node);

  std::size_t size_ = 0;
  std::array<std::uint32_t, kFewColumns> columns_{};
  std::array<Buffer<std::uint32_t>, kFewColumns> ranks_;
};

}  // namespace bagblend::detail
