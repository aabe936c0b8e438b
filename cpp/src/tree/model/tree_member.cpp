#include "tree/model/tree_member.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/errors.hpp"
#include "tree/serve/forest_scorer.hpp"
#include "tree/serve/step_functions.hpp"

namespace bagblend::detail {

static_assert(sizeof(Split) == 24, "splits are saved as they lie in memory");

TreeMember::TreeMember(std::uint32_t root, std::vector<Split> splits, Leaves leaves)
    : Member(std::move(leaves)), root_(root), splits_(std::move(splits)) {}

MemberPtr TreeMember::read(ByteReader& reader, const ModelShape& shape) {
  const auto root = reader.get<std::uint32_t>();
  auto splits = reader.get_array<Split>();
  auto leaves = Leaves::read(reader, shape.classes);

  // A split must have been linked to by the time that it is reached, which rules out cycles.
  std::vector<bool> linked(splits.size());
  const auto follow = [&](std::uint32_t link) {
    if ((link & kLeafLink) != 0) {
      require_sound(leaves.contains(link & ~kLeafLink), "a tree links to a leaf that it lacks");
      return;
    }
    require_sound(link < splits.size() && !linked[link], "a tree's links do not form a tree");
    linked[link] = true;
  };
  follow(root);
  for (std::size_t index = 0; index < splits.size(); ++index) {
    const Split& split = splits[index];
    require_sound(linked[index], "a tree's links do not form a tree");
    require_sound(split.column() < shape.columns &&
                      split.threshold > -std::numeric_limits<double>::infinity() &&
                      split.importance >= 0 && std::isfinite(split.importance),
                  "a split is out of range");
    follow(split.left);
    follow(split.right);
  }
  return std::make_shared<TreeMember>(root, std::move(splits), std::move(leaves));
}

void TreeMember::write(ByteWriter& writer) const {
  writer.put(root_);
  writer.put_array(splits_);
  leaves().write(writer);
}

std::optional<std::array<std::uint32_t, 2>> TreeMember::two_leaves() const {
  if (splits_.size() > 1) return std::nullopt;
  if (splits_.empty()) return std::array{root_ & ~kLeafLink, root_ & ~kLeafLink};
  return std::array{splits_[0].left & ~kLeafLink, splits_[0].right & ~kLeafLink};
}

MemberPtr TreeMember::restricted_to(std::span<const std::uint32_t> columns) const {
  std::vector<Split> splits = splits_;
  for (Split& split : splits) {
    const auto place = std::lower_bound(columns.begin(), columns.end(), split.column());
    require_sound(place != columns.end() && *place == split.column(),
                  "a tree uses a column outside its sample");
    split.test =
        (split.test & kMissingGoesLeft) | static_cast<std::uint32_t>(place - columns.begin());
  }
  return std::make_shared<TreeMember>(root_, std::move(splits), leaves());
}

void TreeMember::add_importances(double weight, std::span<double> totals) const {
  for (const Split& split : splits_) totals[split.column()] += weight * split.importance;
}

std::unique_ptr<Scorer> TreeMember::compile(const Ensemble& ensemble, Job& job) const {
  if (auto folded = fold_stumps(ensemble, job)) return folded;
  return compile_forest(ensemble, job);
}

}  // namespace bagblend::detail
