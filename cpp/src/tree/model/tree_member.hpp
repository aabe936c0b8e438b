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
#include "tree/model/split.hpp"

namespace bagblend::detail {

class TreeMember final : public Member {
 public:
  // For TreeBuilder.
  TreeMember(std::vector<Split> splits, std::vector<float> importances, Leaves leaves,
             std::vector<NodeStatistics> leaf_statistics);
  // `version` is the model file's.
  static MemberPtr read(ByteReader& reader, const ModelShape& shape, std::uint32_t version);

  // The link to split 0, or to leaf 0 if there are no splits.
  [[nodiscard]] std::uint32_t root() const { return splits_.empty() ? kLeafLink : 0; }
  [[nodiscard]] std::span<const Split> splits() const { return splits_; }
  // Refuses if the tree comes from a version 1 file.
  [[nodiscard]] std::span<const NodeStatistics> leaf_statistics() const;

  [[nodiscard]] bool accepts_missing() const override { return true; }
  void route(const Features& features, std::span<const std::uint32_t> rows,
             std::uint32_t* leaves) const override;
  [[nodiscard]] std::optional<std::array<std::uint32_t, 2>> two_leaves() const override;
  [[nodiscard]] MemberPtr restricted_to(std::span<const std::uint32_t> columns) const override;
  void add_importances(double weight, std::span<double> totals) const override;
  void write(ByteWriter& writer) const override;
  [[nodiscard]] std::unique_ptr<Scorer> compile(const Ensemble& ensemble, Job& job) const override;
  [[nodiscard]] std::unique_ptr<Router> router(std::span<const MemberPtr> members,
                                               const ModelShape& shape, std::size_t rows,
                                               Job& job) const override;

 private:
  std::vector<Split> splits_;
  // Each split's share of the tree's whole impurity decrease.
  std::vector<float> importances_;
  // Empty if they are unknown.
  std::vector<NodeStatistics> leaf_statistics_;
};

}  // namespace bagblend::detail
