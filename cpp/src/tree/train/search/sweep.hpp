// Scores splits exactly by moving sorted rows to the left one at a time. It serves every criterion
// and option; the faster searches either match it bit for bit or leave the last word to it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/columns/radix_sort.hpp"
#include "tree/train/node.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// Rows of one rank, which stand among the sorted rows as a single item with this index.
struct EqualRows {
  static constexpr std::uint32_t kIndex = ~0U;

  std::vector<double> sums;
  std::uint32_t count = 0;
};

// Sorted rows are keyed by rank, and carry their index in the node.
class Sweep {
 public:
  // Offers `best` every candidate of a column, given all the node's rows.
  void column(const Node& node, std::span<const Keyed> sorted, std::uint32_t column,
              Candidate& best, const EqualRows* equal_rows = nullptr);

  // Offers `best` the gaps between `sorted` rows, with `left` already on the left. `kind` gives
  // the column and the side of missing rows. `left_count` matters only to a min_count.
  void gaps(const Node& node, std::span<const Keyed> sorted, NodeSums left,
            std::uint32_t left_count, Candidate kind, Candidate& best);

 private:
  // Starts from left_, and first moves the rows of `skipped` across.
  void run(const Node& node, std::span<const Keyed> skipped, std::span<const Keyed> sorted,
           const EqualRows* equal_rows, Candidate kind, Candidate& best);

  void offer_drawn(const Node& node, std::span<const Keyed> sorted, const EqualRows* equal_rows,
                   Candidate drawn, Candidate& best);

  std::vector<double> left_;
  std::uint32_t left_count_ = 0;
};

}  // namespace bagblend::detail
