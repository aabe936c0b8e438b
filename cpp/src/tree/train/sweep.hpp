// Scores splits exactly by moving sorted rows to the left one at a time. It serves every criterion
// and kind of weight; the faster searches either match it bit for bit or leave the last word to it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/node.hpp"
#include "tree/train/splits/choice.hpp"
#include "tree/train/splits/criteria.hpp"
#include "tree/train/splits/radix_sort.hpp"

namespace bagblend::detail {

// The score of a split whose left side is described as in Node::totals.
double split_score(const Node& node, std::span<const double> left);

// Rows of one rank, which stand among the sorted rows as a single item.
struct Block {
  static constexpr std::uint32_t kIndex = ~0U;

  // As in Node::totals.
  std::vector<double> sums;
  std::uint32_t count = 0;
};

// Sorted rows are keyed by rank, and carry their index in the node.
class Sweep {
 public:
  // Offers `best` the gaps between `sorted` rows, with `left` already on the left. `kind` gives
  // the column and the side of missing rows.
  void gaps(const Node& node, std::span<const Keyed> sorted, std::span<const double> left,
            Candidate kind, Candidate& best);

  // Offers `best` every candidate of a column, given all the node's rows.
  void column(const Node& node, std::span<const Keyed> sorted, std::uint32_t column,
              std::uint32_t missing_rank, Candidate& best, const Block* block = nullptr);

 private:
  template <class Use>
  void with_sides(const Node& node, const Use& use);

  std::vector<double> left_;
  std::vector<Wide> class_terms_;
};

}  // namespace bagblend::detail
