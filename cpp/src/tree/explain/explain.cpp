// Shapley values of a bag: the weighted sum of its trees', block of rows by block.
#include <algorithm>
#include <limits>
#include <map>
#include <optional>

#include "bag/state.hpp"
#include "bagblend/explanation.hpp"
#include "runtime/errors.hpp"
#include "tree/explain/tree_explainer.hpp"
#include "tree/serve/forest.hpp"

namespace bagblend {
namespace detail {
namespace {

// The products of a few levels then stay in the first-level cache.
constexpr std::size_t kMostBlockRows = 64;
// Long paths and many columns get fewer rows.
constexpr std::size_t kMostWorkspaceCells = std::size_t{1} << 22U;
constexpr std::uint32_t kNoSlot = std::numeric_limits<std::uint32_t>::max();

// Rules are slow to make, so long paths share them.
std::size_t points_for(std::size_t path_columns) {
  constexpr std::size_t kStep = 16;
  const std::size_t points = divide_up(path_columns, 2);
  return points <= 2 * kStep ? points : round_up(points, kStep);
}

const Forest& forest_of(const Bag& bag) {
  const Forest* forest = bag.state().ensemble->forest();
  if (forest == nullptr) {
    refuse(
        "only stumps and trees have Shapley values, and this bag holds pockets. Read their "
        "coefficients, or shuffle columns for their importance.");
  }
  return *forest;
}

class ForestExplainer {
 public:
  ForestExplainer(const Bag& bag, Job& job)
      : shape_(forest_of(bag).shape()),
        formula_(bag.blend(), shape_, bag.size()),
        slots_(shape_.columns, kNoSlot) {
    const Forest& forest = forest_of(bag);
    double total_weight = 0;
    for (std::size_t index = 0; index < forest.size(); ++index)
      total_weight += formula_.weight(index);
    const double divisor = formula_.link() == Link::average ? total_weight : 1;
    std::vector<std::optional<ExplainedTree>> trees(forest.size());
    const double nanoseconds = 30 * static_cast<double>(trees.size() * forest.leaves(0).size());
    job.for_each(trees.size(), nanoseconds, [&](std::size_t index, std::size_t /*worker*/) {
      const double weight = formula_.weight(index) / divisor;
      if (weight != 0) trees[index].emplace(forest.tree(index), weight);
    });
    for (auto& tree : trees) {
      if (tree) add(std::move(*tree));
    }
  }

  [[nodiscard]] Matrix<double> values(const Features& features, Job& job) const {
    const std::size_t rows = features.rows();
    Matrix<double> values(rows, shape_.columns * shape_.outputs());
    const std::size_t cells_per_row = path_cells_ + columns_.size() * (shape_.outputs() + 1) + 1;
    const std::size_t block =
        round_up(std::min({kMostBlockRows, kMostWorkspaceCells / cells_per_row + 1,
                           divide_up(rows, job.threads())}),
                 kEdgeRows);
    PerWorker<TreeExplainer> explainers(job);
    job.for_each_block(rows, block, nanoseconds_per_row_ * static_cast<double>(rows),
                       [&](std::size_t first, std::size_t count, std::size_t worker) {
                         explain_block(features.slice(first, count),
                                       explainers.get(worker, columns_.size()), values.row(first),
                                       job);
                       });
    return values;
  }

 private:
  void add(ExplainedTree tree) {
    const std::size_t points = points_for(tree.path_columns);
    if (!rules_.contains(points)) rules_[points] = gauss_legendre(points);
    tree.rule = &rules_[points];
    for (const Split& split : tree.tree->splits()) {
      if (slots_[split.column()] != kNoSlot) continue;
      slots_[split.column()] = static_cast<std::uint32_t>(columns_.size());
      columns_.push_back(split.column());
    }
    path_cells_ = std::max(path_cells_, tree.depth * points);
    nanoseconds_per_row_ += static_cast<double>(tree.split_weights.size() * (points + 2));
    trees_.push_back(std::move(tree));
  }

  void explain_block(const Features& features, TreeExplainer& explainer, double* values,
                     Job& job) const {
    const std::size_t outputs = shape_.outputs();
    const std::size_t rows = round_up(features.rows(), kEdgeRows);
    Buffer<double> by_slot(columns_.size() * rows, 0.0);
    features.visit_any([&](const auto& view) {
      for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
        for (std::size_t row = 0; row < view.rows; ++row) {
          by_slot[slot * rows + row] = view(row, columns_[slot]);
        }
      }
    });
    // Two probabilities add up to 1, so what one gains the other loses.
    const bool mirrored = shape_.classes == 2 && formula_.link() == Link::average;
    Buffer<double> credits(by_slot.size() * outputs, 0.0);
    const ExplainedBlock block{.rows = rows,
                               .outputs = outputs,
                               .first_output = mirrored ? 1U : 0U,
                               .signal = formula_.signal(),
                               .slots = slots_,
                               .values = by_slot.data(),
                               .credits = credits.data()};
    for (const ExplainedTree& tree : trees_) explainer.add_credits(tree, block, job);

    const std::size_t width = shape_.columns * outputs;
    std::fill_n(values, features.rows() * width, 0.0);
    for (std::size_t row = 0; row < features.rows(); ++row) {
      for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
        double* const cell = values + row * width + columns_[slot] * outputs;
        for (std::size_t output = 0; output < outputs; ++output) {
          cell[output] = credits[(slot * outputs + output) * rows + row];
        }
        if (mirrored) cell[0] -= cell[1];
      }
    }
  }

  ModelShape shape_;
  BlendFormula formula_;
  std::vector<ExplainedTree> trees_;
  std::map<std::size_t, Quadrature> rules_;
  // The slot of each column, and the column of each slot.
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint32_t> columns_;
  // The most products that a row has on a path.
  std::size_t path_cells_ = 0;
  double nanoseconds_per_row_ = 0;
};

}  // namespace
}  // namespace detail

Matrix<double> shapley_values(const Bag& bag, const Features& features,
                              const Execution& execution) {
  detail::Job job(execution);
  const detail::ForestExplainer explainer(bag, job);
  bag.state().feature_check(features).check_all(job);
  return explainer.values(features, job);
}

std::vector<double> shapley_base_values(const Bag& bag) {
  const detail::Forest& forest = detail::forest_of(bag);
  const detail::BlendFormula formula(bag.blend(), forest.shape(), forest.size());
  const detail::Signal signal = formula.signal();
  std::vector<double> sums(forest.shape().outputs());
  for (std::size_t index = 0; index < forest.size(); ++index) {
    const std::span<const NodeStatistics> leaves = forest.tree(index).leaf_statistics();
    double whole = 0;
    for (const NodeStatistics& leaf : leaves) whole += leaf.weight;
    for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
      const double weight = formula.weight(index) * (leaves[leaf].weight / whole);
      forest.leaves(index).emit(leaf, signal, [&](std::size_t output, double amount) {
        sums[output] += weight * amount;
      });
    }
  }
  formula.sums_to_scores(sums);
  return sums;
}

}  // namespace bagblend
