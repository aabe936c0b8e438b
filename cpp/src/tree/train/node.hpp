// The node being split, in the form that every search reads: whole numbers whose sums are exact.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tree/train/columns/tree_columns.hpp"
#include "tree/train/growth.hpp"
#include "tree/train/sample_rows.hpp"
#include "tree/train/splits/criteria.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

// Work on nodes larger than this checks for cancellation as it goes.
inline constexpr std::size_t kRowsPerCheckpoint = 4096;

struct Node {
  Criterion criterion = Criterion::gini;
  Splitter splitter = Splitter::best;
  std::uint64_t seed = 0;
  Job* job = nullptr;
  const TreeColumns* columns = nullptr;
  RankLayout layout = RankLayout::by_column;

  SampleRows sample;
  // Otherwise a row's weight is its count.
  bool has_real_weights = false;
  // The next three have an entry for each of the node's rows.
  Buffer<double> weights;
  // Classes only: the row's class, numbered among those in the node.
  std::uint32_t* local_labels = nullptr;
  // Regression only.
  Buffer<double> weighted_targets;
  TargetRange target_range{};

  // Whether a row counts toward min_count as often as it was drawn, and some row was drawn twice.
  bool counts_repeats = false;
  // The sum of count_of.
  std::uint32_t count = 0;
  std::uint32_t largest_count = 0;
  double weight = 0;
  // The node's NodeSums.
  std::vector<double> totals;
  // Weights, weighted targets and decreases in impurity are in units of 2 to these powers.
  int weight_exponent = 0;
  int target_exponent = 0;
  int unit_exponent = 0;
  // Subtracted from each target before it is weighted.
  double centre = 0;

  // The least weight on either side of a split; at least 1.
  double min_weight = 1;
  // The fewest rows on either side, by count_of; 0 where min_weight sees to that.
  std::uint32_t min_count = 0;
  EstimateBounds bounds;
  // The monotonic constraint on the columns being searched.
  int direction = 0;

  // For the sparse search, by row of the table: first_place + its index if it is in the node, and
  // else less.
  Buffer<std::uint32_t> places;
  std::uint32_t first_place = 0;
  std::uint32_t end_place = 0;
  // After split_off_nonzero: the rows of the left child, whose entries are all still in place.
  std::uint32_t left_size = 0;

  [[nodiscard]] std::size_t size() const { return sample.size(); }
  [[nodiscard]] bool is_regression() const { return detail::is_regression(criterion); }
  [[nodiscard]] const SparseTable* sparse_table() const { return columns->shared().sparse_table(); }
  [[nodiscard]] ColumnRanks ranks(std::size_t column) const {
    return columns->ranks(column, layout);
  }

  [[nodiscard]] std::uint32_t count_of(std::size_t index) const {
    return counts_repeats ? sample.counts[index] : 1;
  }
  // The mean target of some rows, or their share of the second class, given their second sum.
  [[nodiscard]] double estimate(double second_sum, double their_weight) const {
    const double mean = second_sum / their_weight;
    return is_regression() ? centre + PowerOfTwo(target_exponent - weight_exponent)(mean) : mean;
  }

  // Calls add(sum, term) for what the row at `index` adds to each of the NodeSums.
  template <class Add>
  [[gnu::always_inline]] void for_each_term(std::size_t index, const Add& add) const {
    if (is_regression()) {
      add(0, weights[index]);
      add(1, weighted_targets[index]);
    } else {
      add(local_labels[index], weights[index]);
    }
  }

  // Whether the tree's options allow a split.
  [[nodiscard]] bool allows(const SplitSides& sides, std::uint32_t left_count) const {
    return std::min(sides.left_weight, sides.right_weight()) >= min_weight &&
           std::min(left_count, count - left_count) >= min_count &&
           (direction == 0 || bounds.allow(direction, estimate(sides.left[1], sides.left_weight),
                                           estimate(sides.right(1), sides.right_weight())));
  }
  // Histograms check min_weight, and no other part of allows().
  [[nodiscard]] bool limits_only_weight() const { return min_count == 0 && direction == 0; }

  // The decrease in impurity of a split with this score.
  [[nodiscard]] double decrease(double score) const;
};

class NodeLoader {
 public:
  // Returns false if the node is pure or too small to split, and `node` is then of no use.
  // `pending.scale` is the parent's, and becomes the node's.
  bool load(const TreeContext& tree, PendingNode& pending, Node& node);

  // A decrease in the impurity of the node loaded last, as Tree::min_impurity_decrease measures it.
  [[nodiscard]] double improvement(const Node& node, double decrease) const;

 private:
  bool load_rows(const TreeContext& tree, PendingNode& pending, Node& node);
  // Returns false if they leave no room for a split.
  bool set_limits(const TreeOptions& options, Node& node) const;
  bool load_labels(std::size_t all_classes, Node& node);

  // The root's, which is loaded first.
  double tree_weight_ = 0;
  int tree_weight_exponent_ = 0;
  // By label. The weights are all zero between calls.
  std::vector<std::int64_t> class_weights_;
  std::vector<std::uint32_t> local_label_of_;
  std::vector<std::uint32_t> present_;
  Buffer<std::uint32_t> local_labels_;
};

// Count × weight, in a unit that keeps the heaviest of these rows near 1.
class RelativeWeights {
 public:
  RelativeWeights(std::span<const double> weights, const SampleRows& sample);

  double operator()(std::size_t index) const {
    return weights_.empty() ? counts_[index] : counts_[index] * scale_(weights_[rows_[index]]);
  }
  // The unit is 2^exponent.
  [[nodiscard]] int exponent() const { return exponent_; }

 private:
  std::span<const double> weights_;
  const std::uint32_t* rows_;
  const std::uint32_t* counts_;
  int exponent_ = 0;
  PowerOfTwo scale_;
};

}  // namespace bagblend::detail
