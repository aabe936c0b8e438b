// The plain form of a fitted tree. A stump is a tree of at most one split.
//
// Splits are numbered depth first, left before right, and leaves from left to right. So a parent
// comes before its children. What is true of an inner node follows from its leaves, and is not
// kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "bag/member.hpp"
#include "bagblend/tree_description.hpp"
#include "tree/model/leaf_targets.hpp"
#include "tree/model/split.hpp"

namespace bagblend::detail {

class TreeMember final : public Member {
 public:
  // For TreeBuilder.
  TreeMember(std::vector<Split> splits, std::vector<float> importances, Leaves leaves,
             std::vector<NodeStatistics> leaf_statistics, std::vector<Encoding> encodings,
             LeafTargets targets);
  // `version` is the model file's.
  static MemberPtr read(ByteReader& reader, const ModelShape& shape, std::uint32_t version);

  // The link to split 0, or to leaf 0 if there are no splits.
  [[nodiscard]] std::uint32_t root() const { return splits_.empty() ? kLeafLink : 0; }
  [[nodiscard]] std::span<const Split> splits() const { return splits_; }
  // Each is used by some split.
  [[nodiscard]] std::span<const Encoding> encodings() const { return encodings_; }
  // Refuses if the tree comes from a version 1 file.
  [[nodiscard]] std::span<const NodeStatistics> leaf_statistics() const;
  [[nodiscard]] const LeafTargets& targets() const { return targets_; }

  // The link that a row takes from a split, given its value in the split's column. Which way it
  // goes is a coin toss, so no branch depends on that.
  [[nodiscard]] std::uint32_t follow(const Split& split, double value) const {
    if (split.condition.encoding != 0) {
      const std::vector<float>& values = encodings_[split.condition.encoding - 1].values;
      value = values[encoding_index(value, values.size())];
    }
    const std::uint32_t if_left = 0 - std::uint32_t{split.condition.goes_left(value)};
    return split.right ^ ((split.left ^ split.right) & if_left);
  }

  void route(const Features& features, std::span<const std::uint32_t> rows,
             std::uint32_t* leaves) const override;
  [[nodiscard]] MemberPtr restricted_to(std::span<const std::uint32_t> columns) const override;
  void add_importances(double weight, std::span<double> totals) const override;
  void write(ByteWriter& writer) const override;

 private:
  std::vector<Split> splits_;
  // Each split's share of the tree's whole impurity decrease.
  std::vector<float> importances_;
  // Empty if they are unknown.
  std::vector<NodeStatistics> leaf_statistics_;
  std::vector<Encoding> encodings_;
  LeafTargets targets_;
};

}  // namespace bagblend::detail
