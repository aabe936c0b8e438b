#include "tree/train/small_side.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/strategy.hpp"
#include "tree/train/node_sums.hpp"

namespace bagblend::detail {
namespace {

void swap_rows(Node& node, std::size_t one, std::size_t other) {
  const auto trade = [=](auto& values) { std::swap(values[one], values[other]); };
  SampleRows& sample = node.sample;
  std::swap(node.places[sample.rows[one]], node.places[sample.rows[other]]);
  trade(sample.rows);
  trade(sample.counts);
  trade(node.weights);
  if (node.is_regression()) {
    trade(sample.targets);
    trade(node.weighted_targets);
    return;
  }
  trade(sample.labels);
  if (node.local_labels != sample.labels.data()) trade(node.local_labels);
}

}  // namespace

std::optional<SamplePartition> split_off_nonzero(Node& node, std::span<const Keyed> nonzero,
                                                 const Candidate& split) {
  const SparseTable& table = *node.sparse_table();
  const std::uint32_t zero = table.zero_rank(split.column);
  const bool has_fixed_unit = !node.has_real_weights && node.criterion != Criterion::poisson;
  if (!has_fixed_unit || nonzero.size() == node.size() || zero > split.position ||
      !use_strategy(Strategy::small_side, 4 * nonzero.size() < node.size())) {
    return {};
  }

  const std::uint32_t missing = node.columns->missing_rank();
  const std::span<const std::uint32_t> rows = node.sample.rows;
  SamplePartition sides{
      .left_size = static_cast<std::uint32_t>(node.size()),
      .left_count = static_cast<std::uint32_t>(node.weight),
      .low_row = *std::ranges::find(
          rows, zero, [&](std::uint32_t row) { return table.rank(row, split.column); }),
      .high_row = 0,
      .has_missing = key_of(nonzero.back()) == missing};
  std::vector<std::uint32_t> right;
  for (const Keyed item : nonzero) {
    const std::uint32_t rank = key_of(item);
    if (!split.sends_left(rank, missing)) {
      right.push_back(rows[index_of(item)]);
    } else if (rank > zero && rank != missing) {
      sides.low_row = rows[index_of(item)];
    }
  }
  sides.high_row = right.front();
  for (const std::uint32_t row : right) {
    swap_rows(node, node.places[row] - node.first_place, --sides.left_size);
    sides.left_count -= node.sample.counts[sides.left_size];
  }
  node.left_size = sides.left_size;
  return sides;
}

bool shrink_to_left(const PendingNode& child, Node& node) {
  TargetRange& range = node.target_range;
  bool loses_extreme = false;
  for (std::size_t index = child.size; index < node.size(); ++index) {
    node.count -= node.count_of(index);
    node.weight -= node.weights[index];
    node.for_each_term(index, [&](std::size_t sum, double term) { node.totals[sum] -= term; });
    if (!node.is_regression()) continue;
    loses_extreme |=
        node.sample.targets[index] == range.low || node.sample.targets[index] == range.high;
  }
  node.sample = node.sample.part(0, child.size);
  if (!node.is_regression()) return std::ranges::max(node.totals) < node.weight;
  if (loses_extreme) range = BAGBLEND_KERNEL(range_of)(node.sample.targets);
  return range.low < range.high && !child.scale.yields_to({range.low, range.high, node.weight});
}

}  // namespace bagblend::detail
