// The plain form of a fitted tree. A stump is a tree of at most one split.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "bag/member.hpp"

namespace bagblend::detail {

// A link is the index of a later split, or kLeafLink | the number of a leaf.
inline constexpr std::uint32_t kLeafLink = 1U << 31U;
inline constexpr std::uint32_t kMissingGoesLeft = 1U << 31U;

struct Split {
  // x <= threshold goes left; +infinity splits present from missing.
  double threshold;
  // The column, with kMissingGoesLeft set or not.
  std::uint32_t test;
  // This split's share of the tree's whole impurity decrease.
  float importance;
  std::uint32_t left;
  std::uint32_t right;

  [[nodiscard]] std::uint32_t column() const { return test & ~kMissingGoesLeft; }
  [[nodiscard]] bool missing_goes_left() const { return (test & kMissingGoesLeft) != 0; }
  // The link that a value takes, found without a branch. NaN is neither above nor below a
  // threshold.
  [[nodiscard]] std::uint32_t follow(double value) const {
    const std::uint32_t missing_left = test / kMissingGoesLeft;
    const std::uint32_t goes_left =
        std::uint32_t{!(value > threshold)} & (std::uint32_t{value <= threshold} | missing_left);
    return right ^ ((left ^ right) & (0 - goes_left));
  }
};

class TreeMember final : public Member {
 public:
  // `root` links to split 0, or to a leaf if there are no splits. Every other split has exactly
  // one parent, which comes before it.
  TreeMember(std::uint32_t root, std::vector<Split> splits, Leaves leaves);
  static MemberPtr read(ByteReader& reader, const ModelShape& shape);

  [[nodiscard]] std::uint32_t root() const { return root_; }
  [[nodiscard]] std::span<const Split> splits() const { return splits_; }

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
  std::uint32_t root_;
  std::vector<Split> splits_;
};

}  // namespace bagblend::detail
