#include <cmath>

#include "bagblend/tree_description.hpp"
#include "runtime/errors.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend {

namespace {

const detail::TreeMember& as_tree(const Member& member) {
  const auto* tree = dynamic_cast<const detail::TreeMember*>(&member);
  if (tree == nullptr) detail::refuse("this member is not a stump or a tree.");
  return *tree;
}

}  // namespace

std::vector<TreeNode> describe_tree(const Member& member) {
  const detail::TreeMember& tree = as_tree(member);
  struct Pending {
    std::uint32_t link;
    std::size_t parent;
    std::size_t TreeNode::* side;
  };
  std::vector<TreeNode> nodes;
  std::vector<Pending> stack{{tree.root(), 0, nullptr}};
  while (!stack.empty()) {
    const auto [link, parent, side] = stack.back();
    stack.pop_back();
    const std::size_t index = nodes.size();
    TreeNode& node = nodes.emplace_back();
    if (side != nullptr) {
      nodes[parent].*side = index;
      node.depth = nodes[parent].depth + 1;
    }
    if (detail::is_leaf(link)) {
      tree.leaves().emit(
          detail::leaf_of(link), detail::Signal::value,
          [&](std::uint32_t label, double value) { node.outputs.emplace_back(label, value); });
      continue;
    }
    const detail::Split& split = tree.splits()[link];
    node.column = split.column();
    node.threshold = split.condition.threshold;
    node.missing_goes_left = tree.follow(split, std::nan("")) == split.left;
    if (split.condition.encoding != 0) node.encoding = split.condition.encoding - 1;
    stack.push_back({split.right, index, &TreeNode::right});
    stack.push_back({split.left, index, &TreeNode::left});
  }
  return nodes;
}

std::vector<Encoding> describe_encodings(const Member& member) {
  const std::span<const Encoding> encodings = as_tree(member).encodings();
  return {encodings.begin(), encodings.end()};
}

std::vector<NodeStatistics> node_statistics(const Member& member) {
  const detail::TreeMember& tree = as_tree(member);
  const std::span<const NodeStatistics> leaves = tree.leaf_statistics();
  const std::vector<TreeNode> nodes = describe_tree(member);
  std::vector<NodeStatistics> statistics(nodes.size());
  // They stay 0 for classes.
  std::vector<double> means(nodes.size());
  auto leaf = static_cast<std::uint32_t>(leaves.size());
  for (std::size_t node = nodes.size(); node-- > 0;) {
    const std::size_t left = nodes[node].left;
    const std::size_t right = nodes[node].right;
    if (left == 0) {
      statistics[node] = leaves[--leaf];
      if (tree.leaves().classes() == 0) means[node] = tree.leaves().estimate(leaf);
      continue;
    }
    const double weight = statistics[left].weight + statistics[right].weight;
    const double left_share = statistics[left].weight / weight;
    const double right_share = statistics[right].weight / weight;
    const double gap = means[right] - means[left];
    means[node] = left_share * means[left] + right_share * means[right];
    statistics[node] = {.weight = weight,
                        .rows = statistics[left].rows + statistics[right].rows,
                        .variance = left_share * statistics[left].variance +
                                    right_share * statistics[right].variance +
                                    (left_share * gap) * (right_share * gap)};
  }
  return statistics;
}

}  // namespace bagblend
