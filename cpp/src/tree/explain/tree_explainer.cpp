#include "tree/explain/tree_explainer.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace bagblend::detail {
namespace {

constexpr std::size_t kStepsPerCheckpoint = 256;

template <class T>
void grow_to(Buffer<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
}

}  // namespace

ExplainedTree::ExplainedTree(const TreeMember& member, double member_weight)
    : tree(&member),
      weight(member_weight),
      leaf_statistics(member.leaf_statistics()),
      split_weights(member.splits().size()) {
  const std::span<const Split> splits = member.splits();
  std::vector<std::size_t> depths(splits.size());
  for (std::size_t index = splits.size(); index-- > 0;) {
    split_weights[index] = weight_under(splits[index].left) + weight_under(splits[index].right);
  }
  // Splits are numbered depth first, so the path to each is a part of the last one's.
  std::vector<std::uint32_t> path;
  std::unordered_map<std::uint32_t, std::size_t> tests;
  std::size_t distinct = 0;
  for (std::size_t index = 0; index < splits.size(); ++index) {
    for (; path.size() > depths[index]; path.pop_back()) distinct -= --tests[path.back()] == 0;
    path.push_back(splits[index].column());
    distinct += tests[path.back()]++ == 0;
    depth = std::max(depth, path.size());
    path_columns = std::max(path_columns, distinct);
    for (const std::uint32_t child : {splits[index].left, splits[index].right}) {
      if (!is_leaf(child)) depths[child] = path.size();
    }
  }
}

// The heavier child goes first. A level holds sums only while its second child is walked, so few
// do at once, even in a chain.
void TreeExplainer::add_credits(const ExplainedTree& tree, const ExplainedBlock& block, Job& job) {
  if (tree.depth == 0) return;
  start(tree, block);
  for (std::size_t depth = 0; depth > 0 || levels_[0].children_done < 2;) {
    if (++steps_ % kStepsPerCheckpoint == 0) job.checkpoint();
    Level& level = levels_[depth];
    if (level.children_done == 2) {
      leave(depth--);
      continue;
    }
    const Split& split = tree.tree->splits()[level.link];
    const bool left_is_heavier = tree.weight_under(split.left) >= tree.weight_under(split.right);
    const bool left = left_is_heavier == (level.children_done++ == 0);
    const std::uint32_t child = left ? split.left : split.right;
    if (is_leaf(child)) {
      credit_leaf(depth, left, leaf_of(child));
    } else {
      enter(depth++, left);
      last_level_[levels_[depth].slot] = depth;
    }
  }
  for (Sum& sum : levels_[0].sums) spare_sums_.push_back(std::move(sum.values));
  levels_[0].sums.clear();
}

// Level 0 is the root, and also stands for a column that nothing has tested yet.
void TreeExplainer::start(const ExplainedTree& tree, const ExplainedBlock& block) {
  tree_ = &tree;
  block_ = &block;
  if (levels_.size() <= tree.depth) levels_.resize(tree.depth + 1);
  const std::size_t points = tree.rule->points.size();
  for (Level& level : std::span(levels_).first(tree.depth + 1)) {
    grow_to(level.passed, block.rows);
    grow_to(level.factors, 4 * points);
    grow_to(level.product, points * block.rows);
  }
  Level& root = levels_[0];
  root.children_done = 0;
  root.edge.cover = 1;
  std::fill_n(root.passed.begin(), block.rows, -1);
  std::fill_n(root.product.begin(), points * block.rows, 1.0);
}

void TreeExplainer::enter(std::size_t depth, bool left) {
  const Level& parent = levels_[depth];
  Level& child = levels_[depth + 1];
  const Split& split = tree_->tree->splits()[parent.link];
  child.link = left ? split.left : split.right;
  child.children_done = 0;
  child.slot = block_->slots[split.column()];
  child.same_column = last_level_[child.slot];
  const Level& above = levels_[child.same_column];
  const double share = tree_->weight_under(child.link) / tree_->weight_under(parent.link);
  child.edge = {.rule = tree_->rule,
                .rows = block_->rows,
                .share = share,
                .cover_above = above.edge.cover,
                .cover = above.edge.cover * share,
                .passed_above = above.passed.data(),
                .passed = child.passed.data(),
                .factors = child.factors.data()};
  const double* values = block_->values + child.slot * block_->rows;
  if (split.condition.encoding != 0) {
    grow_to(encoded_, block_->rows);
    const std::vector<float>& table = tree_->tree->encodings()[split.condition.encoding - 1].values;
    std::transform(values, values + block_->rows, encoded_.begin(),
                   [&](double code) { return table[encoding_index(code, table.size())]; });
    values = encoded_.data();
  }
  BAGBLEND_KERNEL(test_rows)(child.edge, split.condition, left, values);
  BAGBLEND_KERNEL(descend)(child.edge, parent.product.data(), child.product.data());
}

void TreeExplainer::credit_leaf(std::size_t depth, bool left, std::uint32_t leaf) {
  bool entered = false;
  tree_->tree->leaves().emit(leaf, block_->signal, [&](std::size_t output, double amount) {
    if (output < block_->first_output || amount == 0) return;
    if (!std::exchange(entered, true)) enter(depth, left);
    pass_up(depth + 1, output, levels_[depth + 1].product.data(), tree_->weight * amount);
  });
}

void TreeExplainer::leave(std::size_t depth) {
  Level& level = levels_[depth];
  for (Sum& sum : level.sums) {
    pass_up(depth, sum.output, sum.values.data(), 1);
    spare_sums_.push_back(std::move(sum.values));
  }
  level.sums.clear();
  last_level_[level.slot] = level.same_column;
}

void TreeExplainer::pass_up(std::size_t depth, std::size_t output, const double* below,
                            double scale) {
  const Level& level = levels_[depth];
  std::vector<Sum>& sums = levels_[depth - 1].sums;
  auto above = std::ranges::find(sums, output, &Sum::output);
  const bool is_first = above == sums.end();
  if (is_first) {
    if (spare_sums_.empty()) spare_sums_.emplace_back();
    above = sums.insert(above, {output, std::move(spare_sums_.back())});
    spare_sums_.pop_back();
    grow_to(above->values, tree_->rule->points.size() * block_->rows);
  }
  double* credits = block_->credits + (level.slot * block_->outputs + output) * block_->rows;
  BAGBLEND_KERNEL(ascend)(level.edge, below, scale, is_first, above->values.data(), credits);
}

}  // namespace bagblend::detail
