// One tree's Shapley values for a block of rows, in one walk over all its edges. edge.hpp has the
// method.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/job.hpp"
#include "tree/explain/edge.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {

// What does not depend on the rows.
struct ExplainedTree {
  ExplainedTree(const TreeMember& member, double member_weight);

  // The training weight under a link.
  [[nodiscard]] double weight_under(std::uint32_t link) const {
    return is_leaf(link) ? leaf_statistics[leaf_of(link)].weight : split_weights[link];
  }

  const TreeMember* tree;
  // The tree's weight in the sum that is explained.
  double weight;
  std::span<const NodeStatistics> leaf_statistics;
  std::vector<double> split_weights;
  // The most splits, and the most distinct columns, on a path.
  std::size_t depth = 0;
  std::size_t path_columns = 0;
  const Quadrature* rule = nullptr;
};

// A block's rows and credits, for just the columns that some tree tests. Each such has a *slot*.
struct ExplainedBlock {
  // A multiple of kEdgeRows.
  std::size_t rows;
  std::size_t outputs;
  // Outputs before this one are skipped.
  std::size_t first_output;
  Signal signal;
  // By column.
  std::span<const std::uint32_t> slots;
  // (slots, rows)
  const double* values;
  // (slots, outputs, rows)
  double* credits;
};

// One thread's workspace.
class TreeExplainer {
 public:
  explicit TreeExplainer(std::size_t slots) : last_level_(slots) {}

  void add_credits(const ExplainedTree& tree, const ExplainedBlock& block, Job& job);

 private:
  // Σ value × product over the leaves under a node, for one output.
  struct Sum {
    std::size_t output;
    Buffer<double> values;
  };

  // A node on the path, with the edge above it.
  struct Level {
    std::uint32_t link = 0;
    int children_done = 0;
    std::uint32_t slot = 0;
    // The nearest level above whose edge tests the same column, or 0.
    std::size_t same_column = 0;
    Edge edge{};
    Buffer<std::int64_t> passed;
    Buffer<double> factors;
    Buffer<double> product;
    std::vector<Sum> sums;
  };

  void start(const ExplainedTree& tree, const ExplainedBlock& block);
  // Fills in the level below `depth` for one of its children.
  void enter(std::size_t depth, bool left);
  void credit_leaf(std::size_t depth, bool left, std::uint32_t leaf);
  void leave(std::size_t depth);
  void pass_up(std::size_t depth, std::size_t output, const double* below, double scale);

  const ExplainedTree* tree_ = nullptr;
  const ExplainedBlock* block_ = nullptr;
  std::vector<Level> levels_;
  // By slot: the lowest level on the path whose edge tests it, or 0.
  std::vector<std::size_t> last_level_;
  std::vector<Buffer<double>> spare_sums_;
  Buffer<double> encoded_;
  std::size_t steps_ = 0;
};

}  // namespace bagblend::detail
