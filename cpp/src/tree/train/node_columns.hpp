// A node's ranks in a few columns, copied side by side. Searching, settling and partitioning then
// read them in vectors, and miss the cache only once between them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tree/train/node.hpp"

namespace bagblend::detail {

// With more columns than this, they are better used as the lanes of a vector.
inline constexpr std::size_t kFewColumns = 4;

class NodeColumns {
 public:
  // Must be called when the node changes.
  void forget() { held_ = 0; }
  // Replaces the columns held with up to kFewColumns others.
  void hold(const Node& node, std::span<const std::uint32_t> columns);
  // Each sample's rank. A column that is not held replaces those that are.
  std::span<const std::uint32_t> ranks(const Node& node, std::uint32_t column);

 private:
  template <std::size_t Count>
  void copy(const Node& node);

  std::size_t held_ = 0;
  std::array<std::uint32_t, kFewColumns> columns_{};
  std::array<Buffer<std::uint32_t>, kFewColumns> ranks_;
};

}  // namespace bagblend::detail
