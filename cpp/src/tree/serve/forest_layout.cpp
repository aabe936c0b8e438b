#include "tree/serve/forest_layout.hpp"

#include <algorithm>
#include <set>

#include "runtime/strategy.hpp"
#include "tree/serve/round_down.hpp"

namespace bagblend::detail {
namespace {

// Enough for a few trees to be walked together, and few enough to stay in cache.
constexpr std::size_t kSharedScratchColumns = 32;

// In a deeper tree, or one far from full, rows that idle on a leaf cost more than dropping them.
constexpr unsigned kDeepestFixedWalk = 14;

// The levels under a node, or more than `limit` if there are more.
template <class Key>
unsigned height(const PackedNode<Key>* node, unsigned offset_bits, unsigned limit) {
  if (node->is_leaf()) return 0;
  if (limit == 0) return 1;
  const PackedNode<Key>* left = node + (node->links >> offset_bits);
  const unsigned on_left = height(left, offset_bits, limit - 1);
  return 1 +
         (on_left >= limit ? on_left : std::max(on_left, height(left + 1, offset_bits, limit - 1)));
}

}  // namespace

ForestPlan::ForestPlan(std::vector<const TreeMember*> plain_trees, std::size_t columns, Job& job)
    : trees(std::move(plain_trees)), plain_places(columns), reports_classes(trees.size()) {
  std::set<std::pair<std::uint32_t, std::size_t>> sources;
  std::size_t scratch_end = 0;
  for (const TreeMember* tree : trees) {
    const std::size_t size = 2 * tree->splits().size() + 1;
    most_nodes = std::max(most_nodes, size);
    first_nodes.push_back(nodes() + size);
    for (const auto& [column, values] : tree->encodings()) sources.emplace(column, values.size());
    if (scratch_end + tree->encodings().size() > kSharedScratchColumns) scratch_end = 0;
    scratch_starts.push_back(scratch_end);
    scratch_end += tree->encodings().size();
    scratch_columns = std::max(scratch_columns, scratch_end);
  }
  encoded.assign(sources.begin(), sources.end());

  std::vector<std::atomic<bool>> is_plain(columns);
  job.for_each(trees.size(), static_cast<double>(nodes()), [&](std::size_t index, std::size_t) {
    for (const Split& split : trees[index]->splits()) {
      std::atomic<bool>& flag = is_plain[split.column()];
      if (flag.load(std::memory_order_relaxed) || split.condition.encoding != 0) continue;
      flag.store(true, std::memory_order_relaxed);
    }
  });
  for (std::uint32_t column = 0; column < columns; ++column) {
    plain_places[column] = static_cast<std::uint32_t>(plain.size());
    if (is_plain[column]) plain.push_back(column);
  }
  if (plain.empty()) plain.push_back(0);
}

template <class Key>
void ForestLayout<Key>::complete(Job& job) {
  if (is_complete_) return;
  const std::size_t trees = built_.size();
  std::call_once(allocated_, [&] {
    nodes_.resize(plan_.nodes());
    trees_.resize(trees);
  });
  const auto build = [&](std::size_t index) {
    std::call_once(built_[index], [&] {
      PackedTree<Key> tree;
      pack_encodings(index, tree);
      pack_nodes(index, tree);
      pack_top_levels(index, tree);
      trees_[index] = std::move(tree);
    });
  };
  job.for_each(trees, 3.0 * static_cast<double>(nodes_.size()), [&](std::size_t, std::size_t) {
    if (const std::size_t index = claimed_++; index < trees) build(index);
  });
  // Waits for the trees that other threads claimed, or takes them over if those threads failed.
  for (std::size_t index = 0; index < trees; ++index) build(index);
  is_complete_ = true;
}

template <class Key>
void ForestLayout<Key>::pack_encodings(std::size_t index, PackedTree<Key>& tree) const {
  std::size_t scratch = plan_.first_scratch() + plan_.scratch_starts[index];
  for (const auto& [column, values] : plan_.trees[index]->encodings()) {
    const auto source = std::ranges::lower_bound(plan_.encoded, std::pair(column, values.size()));
    const std::size_t indices = plan_.plain.size() + (source - plan_.encoded.begin());
    std::vector<std::uint32_t> keys(values.size());
    std::ranges::transform(values, keys.begin(), sortable_key<std::uint32_t>);
    tree.encodings.push_back(
        {indices * kLineRows<Key>, scratch++ * kLineRows<Key>, std::move(keys)});
  }
}

// The children of split s are nodes 2s + 1 and 2s + 2, so no traversal is needed.
template <class Key>
void ForestLayout<Key>::pack_nodes(std::size_t index, const PackedTree<Key>& tree) {
  const std::span<const Split> splits = plan_.trees[index]->splits();
  PackedNode<Key>* nodes = &nodes_[plan_.first_nodes[index]];

  // Every node starts as a leaf, since a branch on its kind would be a coin toss.
  Buffer<std::uint32_t> place_of_split(splits.size() + 1);
  const auto place = [&](std::uint32_t link, std::size_t at) {
    nodes[at] = {0, ~Key{plan_.report(index, leaf_of(link))}};
    place_of_split[std::min<std::size_t>(link, splits.size())] = static_cast<std::uint32_t>(at);
  };
  place(plan_.trees[index]->root(), 0);
  for (std::size_t number = 0; number < splits.size(); ++number) {
    const Condition& condition = splits[number].condition;
    const std::size_t left = 2 * number + 1;
    const std::size_t at = place_of_split[number];
    const std::size_t distance = (left - at) << offset_bits_;
    if (condition.encoding == 0) {
      const std::size_t offset = plan_.plain_places[condition.column] * kLineRows<Key> +
                                 std::size_t{condition.missing_goes_left} * second_copy();
      nodes[at] = {static_cast<Key>(distance | offset),
                   sortable_key<Key>(round_down<RealOf<Key>>(condition.threshold))};
    } else {
      nodes[at] = {static_cast<Key>(distance | tree.encodings[condition.encoding - 1].scratch),
                   sortable_key<std::uint32_t>(round_down<float>(condition.threshold))};
    }
    place(splits[number].left, left);
    place(splits[number].right, left + 1);
  }
}

template <class Key>
void ForestLayout<Key>::pack_top_levels(std::size_t index, PackedTree<Key>& tree) const {
  const std::span<const PackedNode<Key>> all = nodes(index);
  const unsigned levels = height(all.data(), offset_bits_, kDeepestFixedWalk);
  unsigned depth = std::min(levels, most_top_levels<Key>(instruction_set()));
  if (!use_strategy(Strategy::top_levels, true)) depth = 0;
  tree.fits_in_top = depth == levels;
  if (!tree.fits_in_top && levels <= kDeepestFixedWalk &&
      use_strategy(Strategy::fixed_steps, 4 * all.size() >> levels > 0)) {
    // A fixed step is cheaper than a walker's, and than the widest of the top levels.
    depth -= depth > 4 ? 1 : 0;
    tree.fixed_steps = levels - depth;
  }
  for (; tree.top_levels < depth; ++tree.top_levels) {
    std::vector<Key> below;
    below.reserve(2 * tree.exits.size());
    for (const Key node : tree.exits) {
      const Key left = node + (all[node].links >> offset_bits_);
      tree.top.push_back(all[node]);
      below.push_back(left);
      below.push_back(all[node].is_leaf() ? left : left + 1);
    }
    tree.exits = std::move(below);
  }
  if (tree.fits_in_top) {
    for (Key& exit : tree.exits) exit = ~all[exit].threshold;
  }
}

template class ForestLayout<std::uint32_t>;
template class ForestLayout<std::uint64_t>;

}  // namespace bagblend::detail
