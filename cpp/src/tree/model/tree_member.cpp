#include "tree/model/tree_member.hpp"

#include <algorithm>
#include <utility>

#include "runtime/errors.hpp"
#include "tree/serve/forest_scorer.hpp"
#include "tree/serve/step_functions.hpp"

namespace bagblend::detail {

TreeMember::TreeMember(std::vector<Split> splits, std::vector<float> importances, Leaves leaves,
                       std::vector<NodeStatistics> leaf_statistics)
    : Member(std::move(leaves)),
      splits_(std::move(splits)),
      importances_(std::move(importances)),
      leaf_statistics_(std::move(leaf_statistics)) {}

std::span<const NodeStatistics> TreeMember::leaf_statistics() const {
  require(!leaf_statistics_.empty(),
          "this tree has no node weights, because bagblend 0.1 trained it and did not keep them. "
          "Fit the model again.");
  return leaf_statistics_;
}

std::optional<std::array<std::uint32_t, 2>> TreeMember::two_leaves() const {
  if (splits_.size() > 1) return std::nullopt;
  return std::array{0U, static_cast<std::uint32_t>(splits_.size())};
}

MemberPtr TreeMember::restricted_to(std::span<const std::uint32_t> columns) const {
  std::vector<Split> splits = splits_;
  for (Split& split : splits) {
    const auto place = std::lower_bound(columns.begin(), columns.end(), split.column());
    require_sound(place != columns.end() && *place == split.column(),
                  "a tree uses a column outside its sample");
    split.condition.column = static_cast<std::uint32_t>(place - columns.begin());
  }
  return std::make_shared<TreeMember>(std::move(splits), importances_, leaves(), leaf_statistics_);
}

void TreeMember::add_importances(double weight, std::span<double> totals) const {
  for (std::size_t split = 0; split < splits_.size(); ++split) {
    totals[splits_[split].column()] += weight * importances_[split];
  }
}

std::unique_ptr<Scorer> TreeMember::compile(const Ensemble& ensemble, Job& job) const {
  if (auto folded = fold_stumps(ensemble, job)) return folded;
  return compile_forest(ensemble, job);
}

}  // namespace bagblend::detail
