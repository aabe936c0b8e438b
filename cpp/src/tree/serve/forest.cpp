// Chooses how a forest runs. Each way declines what it does not support, down to the plain walker.
#include "tree/serve/forest.hpp"

#include <bit>
#include <utility>
#include <vector>

#include "runtime/strategy.hpp"
#include "tree/serve/compiled_forest.hpp"
#include "tree/serve/forest_scorer.hpp"
#include "tree/serve/step_functions.hpp"

namespace bagblend::detail {
namespace {

class ForestRouter final : public Router {
 public:
  ForestRouter(ForestPlan plan, std::size_t outputs)
      : forest_(std::move(plan)), outputs_(outputs) {}

  [[nodiscard]] std::size_t block_rows() const override { return forest_.block_rows(outputs_); }

  void route(const Features& block, bool has_missing, const RowSets& wanted, Job& job,
             LeafSink take) const override {
    forest_.walk(
        block, has_missing, wanted, job,
        [&](std::size_t tree, std::span<const std::uint32_t> leaves) { take(tree, leaves.data()); },
        [](auto& /*keys*/, std::size_t /*end*/) {});
  }

 private:
  CompiledForest forest_;
  std::size_t outputs_;
};

// `members` point to trees.
template <class Members>
std::vector<const TreeMember*> as_trees(const Members& members) {
  std::vector<const TreeMember*> trees;
  trees.reserve(members.size());
  for (const auto& member : members) trees.push_back(&static_cast<const TreeMember&>(*member));
  return trees;
}

bool layout_repays(std::span<const TreeMember* const> trees, std::size_t rows) {
  // Laying out a tree, and each of its splits, costs about what this many steps of a row save.
  constexpr std::size_t kStepsPerTree = 640;
  constexpr std::size_t kStepsPerSplit = 8;
  std::size_t saved = 0;
  std::size_t spent = 0;
  for (const TreeMember* tree : trees) {
    saved += rows * static_cast<std::size_t>(std::bit_width(tree->splits().size()));
    spent += kStepsPerTree + kStepsPerSplit * tree->splits().size();
  }
  return saved >= spent;
}

}  // namespace

std::unique_ptr<Scorer> Forest::scorer(const WeightedMembers& terms, Job& job) const {
  std::vector<const TreeMember*> trees = as_trees(terms.members);
  if (auto folded = fold_stumps(terms, trees, job)) return folded;
  if (use_strategy(Strategy::forest_layout, true)) {
    ForestPlan plan(std::move(trees), shape().columns, job);
    if (CompiledForest::supports(plan)) return make_forest_scorer(terms, std::move(plan), job);
  }
  return Ensemble::scorer(terms, job);
}

std::unique_ptr<Router> Forest::router(std::size_t rows, Job& job) const {
  std::vector<const TreeMember*> trees = as_trees(members());
  if (use_strategy(Strategy::forest_layout, layout_repays(trees, rows))) {
    ForestPlan plan(std::move(trees), shape().columns, job);
    if (CompiledForest::supports(plan))
      return std::make_unique<ForestRouter>(std::move(plan), shape().outputs());
  }
  return Ensemble::router(rows, job);
}

}  // namespace bagblend::detail
