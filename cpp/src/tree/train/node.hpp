// The node being split, in the form that every search reads: whole numbers whose sums are exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bag/trainer.hpp"
#include "bagblend/criterion.hpp"
#include "tree/train/ranked_table.hpp"
#include "tree/train/samples.hpp"
#include "tree/train/splits/targets.hpp"

namespace bagblend::detail {

// Work on nodes larger than this checks for cancellation as it goes.
inline constexpr std::size_t kRowsPerCheckpoint = 4096;

struct Node {
  Criterion criterion = Criterion::gini;
  // The fewest rows, repeats included, on either side of a split.
  std::uint32_t min_leaf = 1;
  std::uint64_t key = 0;
  // For the checkpoints of a long sweep.
  Job* job = nullptr;
  // Otherwise a sample's weight is its count.
  bool has_real_weights = false;

  // The layout that suits this node.
  RankView ranks;

  Samples samples;
  // These arrays have an entry for each sample.
  Buffer<double> weights;
  // Classes only: its class, numbered among those present.
  const std::uint32_t* slots = nullptr;
  // Regression only: weight × target.
  Buffer<double> amounts;

  // By row, once they are placed: first_place + its index if it is in the node, and else less.
  Buffer<std::uint32_t> places;
  std::uint32_t first_place = 0;
  std::uint32_t end_place = 0;

  std::uint32_t count = 0;
  std::uint32_t largest_count = 0;
  double weight = 0;
  // The weight of each slot; in regression, the weight and the sum of the amounts. A side of a
  // split is described in the same way.
  std::vector<double> totals;
  // A decrease in impurity is in units of 2^unit_exponent.
  int unit_exponent = 0;

  [[nodiscard]] std::size_t size() const { return samples.size(); }
  [[nodiscard]] bool is_regression() const { return criterion == Criterion::squared_error; }
  // Whether min_leaf cannot be held against the weights, which are all that the quick searches sum.
  [[nodiscard]] bool needs_counts() const { return has_real_weights && min_leaf > 1; }
  // Sets `places`, for the sparse search.
  void place_rows();
  // The decrease in impurity of a split with this score.
  [[nodiscard]] double decrease(double score) const;
};

// Fills in the samples' part of a Node.
class NodeLoader {
 public:
  // Returns false if the samples are pure, and `node` is then of no use. `scale` is the parent's,
  // and becomes the node's.
  bool load(const Training& training, const Samples& samples, TargetScale& scale, Node& node);

 private:
  bool load_labels(const Training& training, Node& node);

  // By label. The weights are all zero between calls.
  std::vector<std::int64_t> class_weights_;
  std::vector<std::uint32_t> class_slots_;
  std::vector<std::uint32_t> present_;
  Buffer<std::uint32_t> slots_;
};

// Count × weight, in a unit that keeps the heaviest of these samples near 1.
class RelativeWeights {
 public:
  RelativeWeights(std::span<const double> weights, const Samples& samples);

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
