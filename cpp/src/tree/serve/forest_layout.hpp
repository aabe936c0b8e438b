// A forest laid out to find leaves quickly; docs/internals/prediction.md tells how it is walked.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "bagblend/dataset.hpp"
#include "tree/model/tree_member.hpp"
#include "tree/serve/key_block.hpp"

namespace bagblend::detail {

// What one pass over the plain trees settles, whatever the keys. A KeyBlock's columns are
//   1. the keys of each plain column, which is one that some split tests as it is;
//   2. for each encoded column, each row's index into its encodings;
//   3. scratch columns, which hold the encoded values of the trees that are being walked.
struct ForestPlan {
  ForestPlan(std::vector<const TreeMember*> plain_trees, std::size_t columns, Job& job);

  [[nodiscard]] std::size_t nodes() const { return first_nodes.back(); }
  [[nodiscard]] std::size_t first_scratch() const { return plain.size() + encoded.size(); }
  [[nodiscard]] std::size_t width() const { return first_scratch() + scratch_columns; }
  // What a walk reports for a leaf; see reports_classes.
  [[nodiscard]] std::uint32_t report(std::size_t tree, std::uint32_t leaf) const {
    if (reports_classes[tree] == 0) return leaf;
    const Leaves& leaves = trees[tree]->leaves();
    return leaves.is_certain(leaf) ? leaves.vote(leaf)
                                   : static_cast<std::uint32_t>(leaves.classes()) + leaf;
  }
  // The low bits of PackedNode::links.
  template <class Key>
  [[nodiscard]] unsigned offset_bits() const {
    return static_cast<unsigned>(std::bit_width(width() * kLineRows<Key> - 1)) + 1;
  }
  // Whether every link and leaf fits in a key.
  template <class Key>
  [[nodiscard]] bool fits() const {
    // Gathers take signed offsets, which must reach every row of a block.
    constexpr std::size_t kWidest = std::size_t{1} << 22U;
    return offset_bits<Key>() + std::bit_width(most_nodes) <= 8 * sizeof(Key) &&
           most_nodes / 2 + kMaxClasses < ~kMissingKey<Key> &&
           (sizeof(Key) == 8 || width() <= kWidest);
  }

  std::vector<const TreeMember*> trees;
  // Where each tree's nodes start, and then their total.
  std::vector<std::size_t> first_nodes{0};
  std::size_t most_nodes = 0;
  // Ascending, and never empty: leaves read the first.
  std::vector<std::uint32_t> plain;
  // By column of the features, its place in `plain` if it has one.
  std::vector<std::uint32_t> plain_places;
  // (column, size of its encodings), ascending.
  std::vector<std::pair<std::uint32_t, std::size_t>> encoded;
  std::size_t scratch_columns = 0;
  // Each tree's first scratch column. They rise until the columns run out, and then start again.
  std::vector<std::size_t> scratch_starts;
  // By tree; bytes, since threads write them. If set, a walk reports a certain leaf as its class
  // and any other as classes + its number, which spares a scorer a cache miss.
  std::vector<std::uint8_t> reports_classes;
};

// Siblings are adjacent. A leaf has no links and a threshold that no key exceeds, so it steps to
// itself.
template <class Key>
struct PackedNode {
  // From the top: the distance to the left child, then the tested key's offset from the row's
  // first, whose highest bit picks the second copy.
  Key links;
  // In a leaf, the complement of what a walk reports.
  Key threshold;

  [[nodiscard]] bool is_leaf() const { return threshold > kMissingKey<Key>; }
};

// An encoding, as offsets from a row's first key.
template <class Key>
struct PackedEncoding {
  std::size_t indices;
  std::size_t scratch;
  // Those of the values as floats, whatever the key's width.
  std::vector<std::uint32_t> keys;
};

// Each of the top levels costs twice the last, so narrow vectors stop paying sooner.
template <class Key>
constexpr unsigned most_top_levels(InstructionSet set) {
  constexpr bool kIsNarrow = sizeof(Key) == 4;
  if (set == InstructionSet::avx512) return 6;
  if (set == InstructionSet::avx2) return kIsNarrow ? 5 : 4;
  return kIsNarrow ? 4 : 0;
}

template <class Key>
struct PackedTree {
  // A copy of the top levels, padded to a full binary tree, in heap order.
  std::vector<PackedNode<Key>> top;
  // Where each path through them ends: at a node, or at a leaf's report if `fits_in_top`.
  std::vector<Key> exits{0};
  unsigned top_levels = 0;
  bool fits_in_top = false;
  // The levels below them if they are few enough for every row to step through all, else 0.
  unsigned fixed_steps = 0;
  std::vector<PackedEncoding<Key>> encodings;
};

// Built at first use, since most forests only ever see one element type.
template <class Key>
class ForestLayout {
 public:
  explicit ForestLayout(const ForestPlan& plan)
      : plan_(plan), offset_bits_(plan.offset_bits<Key>()), built_(plan.trees.size()) {}

  // Threads that call this at once share the work.
  void complete(Job& job);

  [[nodiscard]] const PackedTree<Key>& tree(std::size_t index) const { return trees_[index]; }
  // The root comes first, and each tree follows the one before it.
  [[nodiscard]] std::span<const PackedNode<Key>> nodes(std::size_t tree) const {
    return {nodes_.data() + plan_.first_nodes[tree], nodes_.data() + plan_.first_nodes[tree + 1]};
  }
  [[nodiscard]] unsigned offset_bits() const { return offset_bits_; }
  // As in KeyBlock, when values are missing.
  [[nodiscard]] std::size_t second_copy() const { return std::size_t{1} << (offset_bits_ - 1); }

 private:
  void pack_encodings(std::size_t index, PackedTree<Key>& tree) const;
  void pack_nodes(std::size_t index, const PackedTree<Key>& tree);
  void pack_top_levels(std::size_t index, PackedTree<Key>& tree) const;

  const ForestPlan& plan_;
  unsigned offset_bits_;
  Buffer<PackedNode<Key>> nodes_;
  std::vector<PackedTree<Key>> trees_;
  std::once_flag allocated_;
  std::vector<std::once_flag> built_;
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<bool> is_complete_ = false;
};

}  // namespace bagblend::detail
