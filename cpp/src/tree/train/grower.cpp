#include "tree/train/grower.hpp"

#include <algorithm>
#include <utility>

#include "tree/train/partition.hpp"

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
  splits_.clear();
  for (pending_.assign(1, root); !pending_.empty();) {
    PendingNode parent = pending_.back();
    pending_.pop_back();
    if (!loader_.load(tree, parent, node_)) continue;
    const Candidate best = choose_split(tree);
    if (!best.exists()) continue;

    const GrownSplit& split = splits_.emplace_back(partition(parent, best));
    const auto add_child = [&](std::uint32_t first, std::uint32_t end, bool right) {
      if (end - first == 1 || parent.depth + 1 == tree.options.max_depth) return;
      pending_.push_back(
          {first, end - first, parent.depth + 1, child_seed(parent.seed, right), parent.scale});
    };
    add_child(split.middle, split.end, true);
    add_child(split.first, split.middle, false);
  }
  return splits_;
}

// Draws the node's columns, and then more for as long as none can split it.
Candidate Grower::choose_split(const TreeContext& tree) {
  if (tree.options.columns_per_node == columns_.size()) return search(columns_);

  Random random(column_draw_seed(node_.seed));
  std::uint32_t drawn = 0;
  const auto draw = [&] {
    swaps_[drawn] = drawn + random.below(static_cast<std::uint32_t>(columns_.size()) - drawn);
    std::swap(columns_[drawn], columns_[swaps_[drawn]]);
    return columns_[drawn++];
  };
  while (drawn < tree.options.columns_per_node) draw();
  Candidate best = search({columns_.data(), drawn});
  while (!best.exists() && drawn < columns_.size()) {
    const std::uint32_t column = draw();
    if (SparseSearch::takes(node_, column) || varies(node_, column)) best = search({&column, 1});
  }
  while (drawn-- > 0) std::swap(columns_[drawn], columns_[swaps_[drawn]]);
  return best;
}

Candidate Grower::search(std::span<const std::uint32_t> columns) {
  unchecked_work_ += node_.size() * columns.size();
  if (unchecked_work_ > kWorkPerCheckpoint) {
    unchecked_work_ = 0;
    node_.job->checkpoint();
  }
  return search_.best_split(node_, columns);
}

GrownSplit Grower::partition(const PendingNode& pending, const Candidate& split) {
  const std::span<const std::uint32_t> ranks = search_.ranks(node_, split.column);
  const std::uint32_t missing = node_.columns->missing_rank();
  const SamplePartition sides =
      BAGBLEND_KERNEL(partition_sample)(node_.sample, ranks.data(), split, missing, spare_);
  const double left = node_.has_real_weights
                          ? sum_on_left(node_.weights.data(), ranks, split, missing)
                          : sides.left_count;
  return {.first = pending.first,
          .middle = pending.first + sides.left_size,
          .end = pending.first + pending.size,
          .column = split.column,
          .missing_left = sides.has_missing ? split.missing_left
                                            : unseen_missing_goes_left(left, node_.weight - left),
          .low_row = sides.low_row,
          .high_row = sides.high_row,
          .decrease = node_.decrease(split.score),
          .unit_exponent = node_.unit_exponent};
}

}  // namespace bagblend::detail
