#include "bagblend/tree_description.hpp"
#include "runtime/errors.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend {

std::vector<TreeNode> describe_tree(const Member& member) {
  const auto* tree = dynamic_cast<const detail::TreeMember*>(&member);
  if (tree == nullptr) detail::refuse("this member is not a stump or a tree.");

  struct Pending {
    std::uint32_t link;
    std::size_t parent;
    std::size_t TreeNode::* side;
  };
  std::vector<TreeNode> nodes;
  std::vector<Pending> stack{{tree->root(), 0, nullptr}};
  while (!stack.empty()) {
    const auto [link, parent, side] = stack.back();
    stack.pop_back();
    const std::size_t index = nodes.size();
    TreeNode& node = nodes.emplace_back();
    if (side != nullptr) {
      nodes[parent].*side = index;
      node.depth = nodes[parent].depth + 1;
    }
    if ((link & detail::kLeafLink) != 0) {
      tree->leaves().emit(
          link & ~detail::kLeafLink, detail::Signal::value,
          [&](std::uint32_t label, double value) { node.outputs.emplace_back(label, value); });
      continue;
    }
    const detail::Split& split = tree->splits()[link];
    node.column = split.column();
    node.threshold = split.threshold;
    node.missing_goes_left = split.missing_goes_left();
    stack.push_back({split.right, index, &TreeNode::right});
    stack.push_back({split.left, index, &TreeNode::left});
  }
  return nodes;
}

}  // namespace bagblend
