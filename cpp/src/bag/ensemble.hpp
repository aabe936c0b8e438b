// The fitted members of one learner, and the fast ways to run them together.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "bag/member.hpp"
#include "bag/router.hpp"
#include "bag/scorer.hpp"

namespace bagblend::detail {

class Ensemble;
class Forest;
class PermutationRouter;
using EnsemblePtr = std::shared_ptr<const Ensemble>;

// Immutable, and never empty. The defaults run one member after another through Member::route, and
// an override finds the same leaves. An ensemble outlives its scorers and routers.
class Ensemble {
 public:
  Ensemble(const ModelShape& shape, std::vector<MemberPtr> members)
      : shape_(shape), members_(std::move(members)) {}
  virtual ~Ensemble() = default;

  [[nodiscard]] const ModelShape& shape() const { return shape_; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }
  [[nodiscard]] std::span<const MemberPtr> members() const { return members_; }
  [[nodiscard]] const Leaves& leaves(std::size_t index) const { return members_[index]->leaves(); }

  [[nodiscard]] virtual bool accepts_missing() const = 0;
  // Other members of the same learner: a range of these, one extracted, or several bags' joined.
  [[nodiscard]] virtual EnsemblePtr with_members(const ModelShape& shape,
                                                 std::vector<MemberPtr> members) const = 0;
  // Sums `terms`, which are among these members.
  [[nodiscard]] virtual std::unique_ptr<Scorer> scorer(const WeightedMembers& terms,
                                                       Job& job) const;
  // Finds each member's leaves. Each will get about `rows` rows in all.
  [[nodiscard]] virtual std::unique_ptr<Router> router(std::size_t rows, Job& job) const;
  // Finds the leaves that rows of `features` reach when a column is permuted.
  [[nodiscard]] virtual std::unique_ptr<PermutationRouter> permutation_router(
      const Features& features) const;
  // For what only trees can do. Null for other learners.
  [[nodiscard]] virtual const Forest* forest() const { return nullptr; }

 private:
  ModelShape shape_;
  std::vector<MemberPtr> members_;
};

}  // namespace bagblend::detail
