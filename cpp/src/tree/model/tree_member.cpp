#include "tree/model/tree_member.hpp"

#include <algorithm>
#include <utility>

#include "runtime/errors.hpp"

namespace bagblend::detail {

TreeMember::TreeMember(std::vector<Split> splits, std::vector<float> importances, Leaves leaves,
                       std::vector<NodeStatistics> leaf_statistics, std::vector<Encoding> encodings,
                       LeafTargets targets)
    : Member(std::move(leaves)),
      splits_(std::move(splits)),
      importances_(std::move(importances)),
      leaf_statistics_(std::move(leaf_statistics)),
      encodings_(std::move(encodings)),
      targets_(std::move(targets)) {}

std::span<const NodeStatistics> TreeMember::leaf_statistics() const {
  require(!leaf_statistics_.empty(),
          "this tree has no node weights, because bagblend 0.1 trained it and did not keep them. "
          "Fit the model again.");
  return leaf_statistics_;
}

MemberPtr TreeMember::restricted_to(std::span<const std::uint32_t> columns) const {
  const auto renumber = [&](std::uint32_t& column) {
    const auto place = std::ranges::lower_bound(columns, column);
    require_sound(place != columns.end() && *place == column,
                  "a tree uses a column outside its sample");
    column = static_cast<std::uint32_t>(place - columns.begin());
  };
  auto tree = std::make_shared<TreeMember>(*this);
  for (Split& split : tree->splits_) renumber(split.condition.column);
  for (Encoding& encoding : tree->encodings_) renumber(encoding.column);
  return tree;
}

void TreeMember::add_importances(double weight, std::span<double> totals) const {
  for (std::size_t split = 0; split < splits_.size(); ++split) {
    totals[splits_[split].column()] += weight * importances_[split];
  }
}

}  // namespace bagblend::detail
