// Finds each tree's own leaves through the serving layout, where there are rows enough to repay it.
#include <bit>
#include <memory>
#include <utility>

#include "tree/model/tree_member.hpp"
#include "tree/serve/serving_forest.hpp"

namespace bagblend::detail {
namespace {

// Laying out a tree, and each of its splits, costs about what this many steps of a row save.
constexpr std::size_t kStepsPerTree = 640;
constexpr std::size_t kStepsPerSplit = 8;

class ForestRouter final : public Router {
 public:
  ForestRouter(Ensemble ensemble, Job& job) : forest_(std::move(ensemble), Tickets::leaves, job) {}

  [[nodiscard]] std::size_t block_rows() const override { return forest_.block_rows(); }

  void route(const Features& block, bool has_missing, const RowSets& wanted, Job& job,
             LeafSink take) const override {
    forest_.with_tiles(block, has_missing, job, [&](const auto& layout, const auto& tiles) {
      forest_.walk(layout, tiles, wanted, job, take, [](std::size_t /*end*/) {});
    });
  }

 private:
  ServingForest forest_;
};

}  // namespace

std::unique_ptr<Router> TreeMember::router(std::span<const MemberPtr> members,
                                           const ModelShape& shape, std::size_t rows,
                                           Job& job) const {
  Ensemble ensemble{shape, Signal::value, {}, {}};
  std::size_t saved = 0;
  std::size_t spent = 0;
  for (const MemberPtr& member : members) {
    const std::size_t splits = static_cast<const TreeMember&>(*member).splits().size();
    saved += rows * static_cast<std::size_t>(std::bit_width(splits));
    spent += kStepsPerTree + kStepsPerSplit * splits;
    ensemble.members.push_back(member.get());
  }
  if (saved < spent) return Member::router(members, shape, rows, job);
  return std::make_unique<ForestRouter>(std::move(ensemble), job);
}

}  // namespace bagblend::detail
