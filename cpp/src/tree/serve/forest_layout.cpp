#include "tree/serve/forest_layout.hpp"

#include <algorithm>

#include "runtime/dispatch.hpp"
#include "runtime/errors.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {
namespace {

const TreeMember& plain_tree(const Ensemble& ensemble, std::size_t index) {
  return static_cast<const TreeMember&>(*ensemble.members[index]);
}

template <class Key>
unsigned offset_bits_for(std::size_t slots) {
  return static_cast<unsigned>(std::bit_width(slots * kTileRows<Key> - 1)) + 1;
}

template <class Key>
bool links_fit(std::size_t slots, std::size_t nodes) {
  return offset_bits_for<Key>(slots) + std::bit_width(nodes) <= 8 * sizeof(Key);
}

// The highest key whose value is at most the threshold.
template <class Key>
Key threshold_key(double threshold) {
  const auto rounded = static_cast<RealOf<Key>>(threshold);
  return sortable_key<Key>(rounded) - Key{rounded > threshold};
}

// A table spares a branch that would be mispredicted, but adds a zero for each absent class.
bool deserves_table(const Ensemble& ensemble, std::size_t leaves, std::size_t uncertain_leaves) {
  if (ensemble.signal == Signal::vote || 8 * uncertain_leaves < leaves) return false;
  const std::size_t outputs = ensemble.shape.outputs();
  return outputs <= 32 || (outputs <= 256 && leaves <= 256);
}

// In a deeper tree, or one far from full, rows that idle on a leaf cost more than dropping them.
constexpr unsigned kDeepestFixedWalk = 14;

// The levels under a node, or more than `limit` if there are more.
template <class Key>
unsigned height(const ServingNode<Key>* node, unsigned offset_bits, unsigned limit) {
  if (node->threshold > kMissingKey<Key>) return 0;
  if (limit == 0) return 1;
  const ServingNode<Key>* left = node + (node->links >> offset_bits);
  const unsigned on_left = height(left, offset_bits, limit - 1);
  return 1 +
         (on_left >= limit ? on_left : std::max(on_left, height(left + 1, offset_bits, limit - 1)));
}

}  // namespace

ForestSurvey::ForestSurvey(const Ensemble& ensemble, Tickets tickets_for, Job& job)
    : kind(tickets_for),
      slots(ensemble.shape.columns),
      first_nodes{0},
      has_table(ensemble.members.size()) {
  const std::size_t trees = ensemble.members.size();
  std::size_t most_nodes = 0;
  for (std::size_t index = 0; index < trees; ++index) {
    const std::size_t nodes = 2 * plain_tree(ensemble, index).splits().size() + 1;
    most_nodes = std::max(most_nodes, nodes);
    first_nodes.push_back(first_nodes.back() + nodes);
  }

  std::vector<std::atomic<bool>> is_tested(slots.size());
  std::vector<std::uint32_t> highest_leaves(trees);
  const auto survey_tree = [&](std::size_t index, std::size_t /*worker*/) {
    const TreeMember& tree = plain_tree(ensemble, index);
    std::size_t uncertain = 0;
    for (std::uint32_t leaf = 0; leaf < tree.leaves().size(); ++leaf) {
      uncertain += !tree.leaves().is_certain(leaf);
    }
    for (const Split& split : tree.splits()) {
      std::atomic<bool>& flag = is_tested[split.column()];
      if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
    }
    const std::size_t leaves = tree.splits().size() + 1;
    has_table[index] = kind != Tickets::leaves && deserves_table(ensemble, leaves, uncertain);
    highest_leaves[index] = static_cast<std::uint32_t>(tree.leaves().code_limit());
  };
  job.for_each(trees, static_cast<double>(first_nodes.back()), survey_tree);

  for (std::uint32_t column = 0; column < slots.size(); ++column) {
    slots[column] = static_cast<std::uint32_t>(columns.size());
    if (is_tested[column]) columns.push_back(column);
  }
  // Leaves read slot 0.
  if (columns.empty()) columns.push_back(0);
  require(links_fit<std::uint64_t>(columns.size(), most_nodes), "a tree of ", most_nodes,
          " nodes on ", columns.size(), " columns is too large to predict with. Limit its depth.");
  const std::size_t tickets =
      std::max({most_nodes, ensemble.shape.classes, std::size_t{std::ranges::max(highest_leaves)}});
  // Gathers take signed offsets, which must reach every tile of a block.
  constexpr std::size_t kMostSlots = std::size_t{1} << 22U;
  fits_32_bits = links_fit<std::uint32_t>(columns.size(), most_nodes) &&
                 columns.size() <= kMostSlots && tickets < ~kMissingKey<std::uint32_t>;
}

template <class Key>
ForestLayout<Key>::ForestLayout(const Ensemble& ensemble, const ForestSurvey& survey)
    : ensemble_(ensemble),
      survey_(survey),
      offset_bits_(offset_bits_for<Key>(survey.columns.size())),
      built_(ensemble.members.size()) {}

template <class Key>
void ForestLayout<Key>::complete(Job& job) {
  if (is_complete_) return;
  const std::size_t trees = built_.size();
  std::call_once(allocated_, [&] {
    nodes_.resize(first_node(trees));
    trees_.resize(trees);
  });
  const auto build = [&](std::size_t index) {
    std::call_once(built_[index], [&] {
      build_nodes(index);
      build_crown(index);
    });
  };
  job.for_each(trees, 3.0 * static_cast<double>(nodes_.size()), [&](std::size_t, std::size_t) {
    if (const std::size_t index = claimed_++; index < trees) build(index);
  });
  // Waits for the trees that other threads claimed, or takes them over if those threads failed.
  for (std::size_t index = 0; index < trees; ++index) build(index);
  is_complete_ = true;
}

// The children of split s are nodes 2s + 1 and 2s + 2, so no traversal is needed.
template <class Key>
void ForestLayout<Key>::build_nodes(std::size_t index) {
  const TreeMember& tree = plain_tree(ensemble_, index);
  const std::span<const Split> splits = tree.splits();
  ServingNode<Key>* nodes = &nodes_[first_node(index)];

  // Splits and leaves are sorted apart with no branch, which would be a coin toss.
  Buffer<std::uint32_t> place_of_split(splits.size() + 1);
  Buffer<std::uint32_t> places_of_leaves(splits.size() + 2);
  std::size_t leaves = 0;
  const auto place = [&](std::uint32_t link, std::size_t at) {
    nodes[at] = {0, ~Key{link & ~kLeafLink}};
    place_of_split[std::min<std::size_t>(link, splits.size())] = static_cast<std::uint32_t>(at);
    places_of_leaves[leaves] = static_cast<std::uint32_t>(at);
    leaves += link / kLeafLink;
  };
  place(tree.root(), 0);
  for (std::size_t number = 0; number < splits.size(); ++number) {
    const Split& split = splits[number];
    const std::size_t left = 2 * number + 1;
    const std::size_t at = place_of_split[number];
    const std::size_t offset = survey_.slots[split.column()] * kTileRows<Key> +
                               std::size_t{split.condition.missing_goes_left} * second_copy();
    nodes[at] = {static_cast<Key>((left - at) << offset_bits_ | offset),
                 threshold_key<Key>(split.condition.threshold)};
    place(split.left, left);
    place(split.right, left + 1);
  }

  const bool has_table = survey_.has_table[index] != 0;
  if (survey_.kind == Tickets::leaves) return;
  const std::size_t outputs = ensemble_.shape.outputs();
  std::vector<double>& table = trees_[index].table;
  if (has_table) table.assign(leaves * outputs, 0.0);
  for (std::size_t row = 0; row < leaves; ++row) {
    Key& threshold = nodes[places_of_leaves[row]].threshold;
    const auto leaf = static_cast<std::uint32_t>(~threshold);
    threshold = ~static_cast<Key>(has_table                          ? row
                                  : ensemble_.signal == Signal::vote ? tree.leaves().vote(leaf)
                                                                     : tree.leaves().code(leaf));
    if (!has_table) continue;
    tree.leaves().emit(leaf, ensemble_.signal, [&](std::uint32_t output, double amount) {
      table[row * outputs + output] = ensemble_.weights[index] * amount;
    });
  }
}

template <class Key>
void ForestLayout<Key>::build_crown(std::size_t index) {
  const ServingNode<Key>* nodes = &nodes_[first_node(index)];
  const auto is_leaf = [&](Key node) { return nodes[node].threshold > kMissingKey<Key>; };
  const unsigned levels = height(nodes, offset_bits_, kDeepestFixedWalk);
  const auto size = first_node(index + 1) - first_node(index);
  unsigned depth = std::min(levels, deepest_crown<Key>(instruction_set()));
  ServingTree<Key> tree;
  tree.fits_in_crown = depth == levels;
  if (!tree.fits_in_crown && levels <= kDeepestFixedWalk && 4 * size >> levels > 0) {
    // A fixed step is cheaper than a walker's, and than the widest level of a crown.
    depth -= depth > 4 ? 1 : 0;
    tree.fixed_steps = levels - depth;
  }
  tree.exits = {0};
  for (; tree.crown_depth < depth; ++tree.crown_depth) {
    std::vector<Key> below;
    below.reserve(2 * tree.exits.size());
    for (const Key node : tree.exits) {
      const Key left = node + (nodes[node].links >> offset_bits_);
      tree.crown.push_back(nodes[node]);
      below.push_back(left);
      below.push_back(is_leaf(node) ? left : left + 1);
    }
    tree.exits = std::move(below);
  }
  if (tree.fits_in_crown) {
    for (Key& exit : tree.exits) exit = ~nodes[exit].threshold;
  }
  tree.table = std::move(trees_[index].table);
  trees_[index] = std::move(tree);
}

template class ForestLayout<std::uint32_t>;
template class ForestLayout<std::uint64_t>;

}  // namespace bagblend::detail
