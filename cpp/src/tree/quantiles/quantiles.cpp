// Finds the leaves of a block of rows, and then each row's quantiles among their targets.
#include "bagblend/quantiles.hpp"

#include <algorithm>
#include <vector>

#include "bag/state.hpp"
#include "runtime/errors.hpp"
#include "tree/quantiles/quantile_selector.hpp"
#include "tree/serve/forest.hpp"

namespace bagblend {
namespace detail {
namespace {

// Bags of many members get fewer rows per block.
constexpr std::size_t kMostBlockCells = std::size_t{1} << 20U;

struct WeightedTree {
  const TreeMember* tree;
  std::size_t member;
  double share;
};

// The trees of positive weight.
std::vector<WeightedTree> weigh_trees(const Bag& bag) {
  require(keeps_targets(bag),
          "quantiles need the training targets, which this bag did not keep. Fit regression trees "
          "or stumps with keep_targets.");
  const Blend& blend = bag.blend();
  std::vector<WeightedTree> trees;
  double total = 0;
  bool is_mixture = std::ranges::all_of(blend.intercept, [](double value) { return value == 0; });
  for (std::size_t member = 0; member < bag.size(); ++member) {
    const double weight = blend.weights.empty() ? 1 : blend.weights[member];
    is_mixture = is_mixture && weight >= 0;
    total += weight;
    if (weight > 0)
      trees.push_back({&bag.state().ensemble->forest()->tree(member), member, weight});
  }
  require(is_mixture && total > 0,
          "quantiles need an average of the members, but this bag's blend has an intercept, a "
          "negative weight or no positive one. Learn the weights by the rule \"greedy\", or leave "
          "them uniform.");
  for (WeightedTree& tree : trees) tree.share /= total;
  return trees;
}

// `leaves` is (members, rows).
void select_for_rows(std::span<const WeightedTree> trees, MatrixView<std::uint32_t> leaves,
                     std::span<const double> quantiles, double* values, Job& job) {
  QuantileSelector selector(quantiles);
  std::vector<LeafTargets::Entry> estimates(trees.size());
  for (std::size_t row = 0; row < leaves.columns; ++row) {
    job.checkpoint();
    const auto runs = selector.start(trees.size());
    for (std::size_t index = 0; index < trees.size(); ++index) {
      const auto [tree, member, share] = trees[index];
      const std::uint32_t leaf = leaves(member, row);
      std::span<const LeafTargets::Entry> entries = tree->targets().of(leaf);
      if (entries.empty()) {
        estimates[index] = {tree->leaves().estimate(leaf), 1};
        entries = {&estimates[index], 1};
      }
      runs[index] = {entries.data(), entries.size(), 0, share / entries.back().cumulative_weight};
    }
    selector.select(values + row * quantiles.size());
  }
}

}  // namespace
}  // namespace detail

bool keeps_targets(const Bag& bag) {
  const detail::Forest* forest = bag.state().ensemble->forest();
  if (forest == nullptr) return false;
  for (std::size_t member = 0; member < forest->size(); ++member) {
    if (!forest->tree(member).targets().kept()) return false;
  }
  return true;
}

Matrix<double> predict_quantiles(const Bag& bag, const Features& features,
                                 std::span<const double> quantiles, const Execution& execution) {
  using namespace detail;
  const std::vector<WeightedTree> trees = weigh_trees(bag);
  require(!quantiles.empty(), "give at least one quantile, such as 0.5 for the median.");
  for (const double quantile : quantiles) {
    require(quantile >= 0 && quantile <= 1, "a quantile is ", quantile,
            ". Give shares from 0 to 1, such as 0.95.");
  }
  Job job(execution);
  const bool has_missing = bag.state().feature_check(features).check_all(job);
  const std::size_t rows = features.rows();
  Matrix<double> values(rows, quantiles.size());

  const auto router = bag.state().ensemble->router(rows, job);
  const std::size_t block = std::min({router->block_rows(), divide_up(kMostBlockCells, bag.size()),
                                      divide_up(rows, job.threads())});
  const double nanoseconds = 50.0 * static_cast<double>(rows * trees.size());
  job.for_each_block(rows, block, nanoseconds, [&](std::size_t first, std::size_t count, auto) {
    // A power of two would crowd a row's leaves into one cache set.
    const std::size_t stride = count | 16U;
    Buffer<std::uint32_t> leaves(bag.size() * stride);
    router->route(features.slice(first, count), has_missing, {}, job,
                  [&](std::size_t member, const std::uint32_t* found) {
                    std::copy_n(found, count, &leaves[member * stride]);
                  });
    select_for_rows(trees, {leaves.data(), bag.size(), count, stride, 1}, quantiles,
                    values.row(first), job);
  });
  return values;
}

}  // namespace bagblend
