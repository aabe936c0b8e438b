#include "tree/train/grower.hpp"

#include <algorithm>

#include <utility>

#include "tree/train/partition.hpp"
#include "tree/train/prune.hpp"
#include "tree/train/small_side.hpp"

namespace bagblend::detail {
namespace {

// In rows × columns.
constexpr std::size_t kWorkPerCheckpoint = std::size_t{1} << 18U;

bool varies(const Node& node, std::uint32_t column) {
  const ColumnRanks ranks = node.ranks(column);
  const std::uint32_t first = ranks[node.sample.rows[0]];
  return std::ranges::any_of(node.sample.rows,
                             [&](std::uint32_t row) { return ranks[row] != first; });
}

}  // namespace

std::span<const GrownSplit> Grower::grow(const TreeContext& tree, const PendingNode& root) {
  columns_.assign(tree.member_columns.begin(), tree.member_columns.end());
  swaps_.resize(columns_.size());
  spare_ = spare_buffer_.make(root.size + kPartitionSlack, tree.classes == 0);
  if (tree.columns.shared().sparse_table() != nullptr) search_.sparse_table().start(tree);
  splits_.clear();
  pending_.assign(1, root);
  const Tree& parameters = *tree.options.tree;
  if (parameters.max_leaf_nodes) {
    grow_best_first(tree, static_cast<std::size_t>(*parameters.max_leaf_nodes));
  } else {
    grow_depth_first(tree);
  }
  if (parameters.ccp_alpha > 0) prune(splits_, parameters.ccp_alpha);
  return splits_;
}

void Grower::grow_depth_first(const TreeContext& tree) {
  while (!pending_.empty()) {
    if (const std::optional<SplitNode> parent = split_next(tree)) accept(tree.options, *parent);
  }
}

void Grower::grow_best_first(const TreeContext& tree, std::size_t most_leaves) {
  // A heap. Among equal improvements, the leftmost leaf is split first.
  std::vector<SplitNode> leaves;
  const auto priority = [](const SplitNode& leaf) {
    return std::pair(leaf.split.improvement, ~leaf.split.first);
  };
  while (splits_.size() + 1 < most_leaves) {
    while (!pending_.empty()) {
      if (const std::optional<SplitNode> leaf = split_next(tree)) {
        leaves.push_back(*leaf);
        std::ranges::push_heap(leaves, {}, priority);
      }
    }
    if (leaves.empty()) break;
    std::ranges::pop_heap(leaves, {}, priority);
    accept(tree.options, leaves.back());
    leaves.pop_back();
  }
  // Preorder: from left to right, and a parent before the child that starts where it does.
  std::ranges::sort(splits_, {},
                    [](const GrownSplit& split) { return std::pair(split.first, ~split.end); });
}

std::optional<Grower::SplitNode> Grower::split_next(const TreeContext& tree) {
  PendingNode pending = pending_.back();
  pending_.pop_back();
  if (!loader_.load(tree, pending, node_)) return {};
  const Candidate best = choose_split(tree);
  if (!best.exists()) return {};
  const GrownSplit split = partition(tree.options, pending, best);
  // A decrease that only rounding puts under the limit meets it.
  if (split.improvement * (1 + 1e-12) < tree.options.tree->min_impurity_decrease) return {};
  return SplitNode{pending, split};
}

void Grower::accept(const TreeOptions& options, const SplitNode& parent) {
  const GrownSplit& split = splits_.emplace_back(parent.split);
  const PendingNode& node = parent.node;
  const auto add_child = [&](std::uint32_t first, std::uint32_t end, bool right) {
    if (end - first == 1 || node.depth + 1 == options.max_depth) return;
    pending_.push_back(
        {first, end - first, node.depth + 1, child_seed(node.seed, right), node.scale,
         node.bounds.of_child(options.direction(split.column), split.middle_estimate, right)});
  };
  add_child(split.middle, split.end, true);
  add_child(split.first, split.middle, false);
}

// Draws the node's columns, and then more for as long as none can split it.
Candidate Grower::choose_split(const TreeContext& tree) {
  if (tree.options.columns_per_node == columns_.size()) return search(tree.options, columns_);

  Random random(column_draw_seed(node_.seed));
  std::uint32_t drawn = 0;
  const auto draw = [&] {
    swaps_[drawn] = drawn + random.below(static_cast<std::uint32_t>(columns_.size()) - drawn);
    std::swap(columns_[drawn], columns_[swaps_[drawn]]);
    return columns_[drawn++];
  };
  while (drawn < tree.options.columns_per_node) draw();
  Candidate best = search(tree.options, {columns_.data(), drawn});
  // With sparse features, the draws end once every column that holds a value has been tried.
  SparseTableSearch* sparse =
      node_.sparse_table() != nullptr && !best.exists() ? &search_.sparse_table() : nullptr;
  std::size_t untried = sparse != nullptr ? sparse->mark_occupied(node_) : columns_.size();
  for (std::uint32_t at = 0; sparse != nullptr && at < drawn; ++at)
    untried -= sparse->take_mark(columns_[at]);
  while (!best.exists() && drawn < columns_.size() && untried > 0) {
    const std::uint32_t column = draw();
    if (sparse != nullptr ? sparse->take_mark(column)
                          : SparseSearch::takes(node_, column) || varies(node_, column)) {
      --untried;
      best = search(tree.options, {&column, 1});
    }
  }
  if (sparse != nullptr) sparse->clear_marks();
  while (drawn-- > 0) std::swap(columns_[drawn], columns_[swaps_[drawn]]);
  return best;
}

Candidate Grower::search(const TreeOptions& options, std::span<const std::uint32_t> columns) {
  unchecked_work_ += node_.size() * columns.size();
  if (unchecked_work_ > kWorkPerCheckpoint) {
    unchecked_work_ = 0;
    node_.job->checkpoint();
  }
  return search_.best_split(options, node_, columns);
}

double Grower::middle_estimate(std::span<const std::uint32_t> ranks, const Candidate& best) const {
  double weight = 0;
  double second_sum = 0;
  for (std::size_t index = 0; index < node_.size(); ++index) {
    if (!best.sends_left(ranks[index], node_.columns->missing_rank())) continue;
    weight += node_.weights[index];
    node_.for_each_term(index,
                        [&](std::size_t sum, double term) { second_sum += sum == 1 ? term : 0; });
  }
  return node_.estimate(second_sum, weight) / 2 +
         node_.estimate(node_.totals[1] - second_sum, node_.weight - weight) / 2;
}

std::pair<SamplePartition, double> Grower::partition_rows(const Candidate& best) {
  if (node_.sparse_table() != nullptr) {
    const auto sides =
        split_off_nonzero(node_, search_.sparse_table().nonzero_rows(node_, best.column), best);
    if (sides) return {*sides, sides->left_count};
  }
  const std::span<const std::uint32_t> ranks = search_.ranks(node_, best.column);
  const std::uint32_t missing = node_.columns->missing_rank();
  const SamplePartition sides =
      BAGBLEND_KERNEL(partition_sample)(node_.sample, ranks.data(), best, missing, spare_);
  return {sides, node_.has_real_weights ? sum_on_left(node_.weights.data(), ranks, best, missing)
                                        : sides.left_count};
}

GrownSplit Grower::partition(const TreeOptions& options, const PendingNode& pending,
                             const Candidate& best) {
  // First, because the partition moves the labels.
  const double middle = options.direction(best.column) == 0
                            ? 0
                            : middle_estimate(search_.ranks(node_, best.column), best);
  const auto [sides, left] = partition_rows(best);
  double fraction = 0.5;
  if (options.tree->splitter == Splitter::random) {
    const std::uint32_t low = node_.columns->rank(sides.low_row, best.column);
    fraction =
        (best.position - low + 0.5) / (node_.columns->rank(sides.high_row, best.column) - low);
  }
  const double decrease = node_.decrease(best.score);
  return {.first = pending.first,
          .middle = pending.first + sides.left_size,
          .end = pending.first + pending.size,
          .column = best.column,
          .missing_left = sides.has_missing ? best.missing_left
                                            : unseen_missing_goes_left(left, node_.weight - left),
          .low_row = sides.low_row,
          .high_row = sides.high_row,
          .fraction = fraction,
          .decrease = decrease,
          .unit_exponent = node_.unit_exponent,
          .improvement = loader_.improvement(node_, decrease),
          .middle_estimate = middle};
}

}  // namespace bagblend::detail
