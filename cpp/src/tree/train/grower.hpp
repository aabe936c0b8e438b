// Splits the nodes of a tree. One thread's workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/growth.hpp"
#include "tree/train/node.hpp"
#include "tree/train/search/split_search.hpp"

namespace bagblend::detail {

class Grower {
 public:
  // Returns the splits in preorder. They last until the next call.
  std::span<const GrownSplit> grow(const TreeContext& tree, const PendingNode& root);

 private:
  Candidate choose_split(const TreeContext& tree);
  Candidate search(std::span<const std::uint32_t> columns);
  GrownSplit partition(const PendingNode& pending, const Candidate& split);

  std::vector<PendingNode> pending_;
  std::vector<GrownSplit> splits_;
  Node node_;
  NodeLoader loader_;
  SplitSearch search_;
  // The member's columns: shuffled while a node draws from them, and then put back.
  std::vector<std::uint32_t> columns_;
  std::vector<std::uint32_t> swaps_;
  SampleBuffer spare_buffer_;
  SampleRows spare_;
  std::size_t unchecked_work_ = 0;
};

}  // namespace bagblend::detail
