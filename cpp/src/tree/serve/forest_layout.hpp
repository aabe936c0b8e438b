// A forest laid out for speed; docs/internals/prediction.md tells how it is walked.
//
// Terms
//   key     An unsigned integer that sorts as a float or double does, so that a step down a tree is
//           a compare and an add-with-carry. Keys above every number's mark NaN and leaves.
//   slot    A column's number among the columns that some split tests.
//   tile    The keys of 64 / sizeof(Key) rows, a cache line a slot. Where values are missing, a
//           second copy follows in which NaN has the lowest key instead of the highest.
//   crown   The top levels of a tree, padded to a full binary tree and tested a vector at a time.
//   ticket  What a leaf stands for: a row of its tree's table, or else its number in Leaves.
//
// 32-bit keys serve float input, against thresholds rounded down to float, which is exact. 64-bit
// keys serve double input, and any forest whose links or tickets do not fit in 32 bits.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>
#include <span>
#include <type_traits>
#include <vector>

#include "bag/member.hpp"
#include "data/sortable_key.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

template <class Key>
inline constexpr Key kMissingKey =
    sortable_key<Key>(std::numeric_limits<RealOf<Key>>::infinity()) + 1;

template <class Key>
inline constexpr std::size_t kTileRows = 64 / sizeof(Key);

// Each level of a crown costs twice the last, so narrow vectors stop paying sooner.
template <class Key>
constexpr unsigned deepest_crown(InstructionSet set) {
  constexpr bool kIsNarrow = sizeof(Key) == 4;
  if (set == InstructionSet::avx512) return 6;
  if (set == InstructionSet::avx2) return kIsNarrow ? 5 : 4;
  return kIsNarrow ? 4 : 0;
}

// Siblings are adjacent. A leaf has no links and a threshold that no key exceeds, so it steps to
// itself.
template <class Key>
struct ServingNode {
  // From the top: the distance to the left child, then the tested key's offset from the row's
  // first, whose highest bit picks the tile's second copy.
  Key links;
  // The complement of the ticket in a leaf.
  Key threshold;
};

template <class Key>
struct ServingTree {
  // In heap order.
  std::vector<ServingNode<Key>> crown;
  // Where each path through the crown ends: at a node, or at a ticket if `fits_in_crown`.
  std::vector<Key> exits;
  unsigned crown_depth = 0;
  bool fits_in_crown = false;
  // The levels below the crown if they are few enough for every row to step through all, else 0.
  unsigned fixed_steps = 0;
  // (leaves, outputs) weighted signals, or empty where that would be mostly zeros.
  std::vector<double> table;
};

// `leaves` makes no tables, so that under Signal::value every ticket is a number in Leaves.
enum class Tickets : std::uint8_t { quickest_to_sum, leaves };

// What one pass over the plain trees finds out, whatever the keys.
struct ForestSurvey {
  ForestSurvey(const Ensemble& ensemble, Tickets kind, Job& job);

  Tickets kind;
  // The column of each slot, ascending; never empty.
  std::vector<std::uint32_t> columns;
  // The slot of each column that has one.
  std::vector<std::uint32_t> slots;
  // Where each tree's nodes start, and then their total.
  std::vector<std::size_t> first_nodes;
  // Bytes, since threads write them.
  std::vector<std::uint8_t> has_table;
  bool fits_32_bits = false;
};

// Built at first use, since most forests only ever see one element type.
template <class Key>
class ForestLayout {
 public:
  ForestLayout(const Ensemble& ensemble, const ForestSurvey& survey);

  // Threads that call this at once share the work.
  void complete(Job& job);

  [[nodiscard]] const ServingTree<Key>& tree(std::size_t index) const { return trees_[index]; }
  // The root comes first, and each tree follows the one before it.
  [[nodiscard]] std::span<const ServingNode<Key>> nodes(std::size_t tree) const {
    return {nodes_.data() + first_node(tree), nodes_.data() + first_node(tree + 1)};
  }
  // The bits of ServingNode::links that hold the offset.
  [[nodiscard]] unsigned offset_bits() const { return offset_bits_; }
  // Keys from the start of a tile to its second copy.
  [[nodiscard]] std::size_t second_copy() const { return std::size_t{1} << (offset_bits_ - 1); }

 private:
  [[nodiscard]] std::size_t first_node(std::size_t tree) const { return survey_.first_nodes[tree]; }
  void build_nodes(std::size_t index);
  void build_crown(std::size_t index);

  const Ensemble& ensemble_;
  const ForestSurvey& survey_;
  unsigned offset_bits_;
  Buffer<ServingNode<Key>> nodes_;
  std::vector<ServingTree<Key>> trees_;
  std::once_flag allocated_;
  std::vector<std::once_flag> built_;
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<bool> is_complete_ = false;
};

}  // namespace bagblend::detail
