// An ensemble of trees or stumps.
#pragma once

#include "bag/ensemble.hpp"
#include "tree/model/tree_member.hpp"

namespace bagblend::detail {

class Forest final : public Ensemble {
 public:
  using Ensemble::Ensemble;

  [[nodiscard]] const TreeMember& tree(std::size_t index) const {
    return static_cast<const TreeMember&>(*members()[index]);
  }

  [[nodiscard]] bool accepts_missing() const override { return true; }
  [[nodiscard]] EnsemblePtr with_members(const ModelShape& shape,
                                         std::vector<MemberPtr> members) const override {
    return std::make_shared<Forest>(shape, std::move(members));
  }
  [[nodiscard]] std::unique_ptr<Scorer> scorer(const WeightedMembers& terms,
                                               Job& job) const override;
  [[nodiscard]] std::unique_ptr<Router> router(std::size_t rows, Job& job) const override;
  [[nodiscard]] std::unique_ptr<PermutationRouter> permutation_router(
      const Features& features) const override;
  [[nodiscard]] const Forest* forest() const override { return this; }
};

}  // namespace bagblend::detail
