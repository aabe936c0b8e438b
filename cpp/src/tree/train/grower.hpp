// Splits the nodes of a tree. One thread's workspace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tree/train/growth.hpp"
#include "tree/train/node.hpp"
#include "tree/train/partition.hpp"
#include "tree/train/search/split_search.hpp"

namespace bagblend::detail {

class Grower {
 public:
  // Returns the splits in preorder. They last until the next call.
  std::span<const GrownSplit> grow(const TreeContext& tree, const PendingNode& root);

 private:
  // A node whose rows have been partitioned.
  struct SplitNode {
    PendingNode node;
    GrownSplit split;
  };

  void grow_depth_first(const TreeContext& tree);
  void grow_best_first(const TreeContext& tree, std::size_t most_leaves);
  // Takes the last pending node. Returns nothing if it is a leaf.
  std::optional<SplitNode> split_next(const TreeContext& tree);
  // Adds the split to the tree, and its children to the pending nodes.
  void accept(const TreeOptions& options, const SplitNode& parent);
  Candidate choose_split(const TreeContext& tree);
  Candidate search(const TreeOptions& options, std::span<const std::uint32_t> columns);
  [[nodiscard]] double middle_estimate(std::span<const std::uint32_t> ranks,
                                       const Candidate& best) const;
  // Also returns the weight on the left.
  std::pair<SamplePartition, double> partition_rows(const Candidate& best);
  GrownSplit partition(const TreeOptions& options, const PendingNode& pending,
                       const Candidate& best);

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
