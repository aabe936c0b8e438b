#include "bagblend/tree_paths.hpp"

#include <algorithm>
#include <numeric>

#include "bag/member_tables.hpp"
#include "runtime/errors.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend {
namespace {

void require_trees(const Bag& bag) {
  detail::require(bag.state().ensemble->forest() != nullptr,
                  "only stumps and trees have leaves and paths.");
}

// A leaf's node is its number plus that of the splits before it. The last of those is the parent of
// the nearest left-hand leaf, this one included.
std::vector<std::uint32_t> nodes_of_leaves(std::span<const detail::Split> splits) {
  std::vector<std::uint32_t> nodes(splits.size() + 1);
  for (std::uint32_t split = 0; split < splits.size(); ++split) {
    const std::uint32_t left = splits[split].left;
    if (detail::is_leaf(left)) nodes[detail::leaf_of(left)] = split + 1;
  }
  std::uint32_t splits_before = 0;
  for (std::uint32_t leaf = 0; leaf < nodes.size(); ++leaf) {
    splits_before = std::max(splits_before, nodes[leaf]);
    nodes[leaf] = leaf + splits_before;
  }
  return nodes;
}

struct Ancestry {
  std::uint32_t parent = 0;
  // The nodes from the root to this one.
  std::uint32_t path_length = 1;
};

std::vector<Ancestry> ancestry_of(const Member& member) {
  const std::vector<TreeNode> nodes = describe_tree(member);
  std::vector<Ancestry> ancestry(nodes.size());
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (nodes[node].left == 0) continue;
    ancestry[nodes[node].left] =
        ancestry[nodes[node].right] = {node, ancestry[node].path_length + 1};
  }
  return ancestry;
}

}  // namespace

Matrix<std::uint32_t> apply(const Bag& bag, const Features& features, const Execution& execution) {
  require_trees(bag);
  Matrix<std::uint32_t> table = detail::tabulate_leaves(bag.state(), features, execution);
  // A cache line of each row at a time, so that few members' nodes are in the cache at once.
  constexpr std::size_t kTileMembers = 16;
  for (std::size_t first = 0; first < bag.size(); first += kTileMembers) {
    std::vector<std::vector<std::uint32_t>> nodes;
    for (std::size_t member = first; member < std::min(first + kTileMembers, bag.size());
         ++member) {
      nodes.push_back(
          nodes_of_leaves(static_cast<const detail::TreeMember&>(bag.member(member)).splits()));
    }
    for (std::size_t row = 0; row < table.rows(); ++row) {
      std::uint32_t* const cells = table.row(row) + first;
      for (std::size_t at = 0; at < nodes.size(); ++at) cells[at] = nodes[at][cells[at]];
    }
  }
  return table;
}

DecisionPaths decision_paths(const Bag& bag, std::span<const std::uint32_t> leaves) {
  require_trees(bag);
  const std::size_t members = bag.size();
  const std::size_t rows = leaves.size() / members;
  detail::require(rows * members == leaves.size(), "each row needs one leaf per member.");
  DecisionPaths paths{.row_starts = std::vector<std::int64_t>(rows + 1), .member_starts = {0}};
  std::vector<std::vector<Ancestry>> trees;
  for (std::size_t member = 0; member < members; ++member) {
    const std::vector<Ancestry>& tree = trees.emplace_back(ancestry_of(bag.member(member)));
    paths.member_starts.push_back(paths.member_starts.back() + std::ssize(tree));
    for (std::size_t row = 0; row < rows; ++row) {
      const std::uint32_t leaf = leaves[row * members + member];
      detail::require(leaf < tree.size(), "member ", member, " has no node ", leaf, ".");
      paths.row_starts[row + 1] += tree[leaf].path_length;
    }
  }
  std::partial_sum(paths.row_starts.begin(), paths.row_starts.end(), paths.row_starts.begin());

  paths.nodes.resize(static_cast<std::size_t>(paths.row_starts.back()));
  std::vector<std::int64_t> ends = paths.row_starts;
  for (std::size_t member = 0; member < members; ++member) {
    const std::vector<Ancestry>& tree = trees[member];
    for (std::size_t row = 0; row < rows; ++row) {
      std::uint32_t node = leaves[row * members + member];
      std::int64_t* const path = paths.nodes.data() + ends[row];
      ends[row] += tree[node].path_length;
      for (std::uint32_t step = tree[node].path_length; step-- > 0; node = tree[node].parent) {
        path[step] = paths.member_starts[member] + node;
      }
    }
  }
  return paths;
}

}  // namespace bagblend
