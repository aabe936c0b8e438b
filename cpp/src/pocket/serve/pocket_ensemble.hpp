// An ensemble of pockets.
#pragma once

#include "bag/ensemble.hpp"

namespace bagblend::detail {

class PocketEnsemble final : public Ensemble {
 public:
  using Ensemble::Ensemble;

  [[nodiscard]] bool accepts_missing() const override { return false; }
  [[nodiscard]] EnsemblePtr with_members(const ModelShape& shape,
                                         std::vector<MemberPtr> members) const override {
    return std::make_shared<PocketEnsemble>(shape, std::move(members));
  }
  [[nodiscard]] std::unique_ptr<Scorer> scorer(const WeightedMembers& terms,
                                               Job& job) const override;
  [[nodiscard]] std::unique_ptr<Router> router(std::size_t rows, Job& job) const override;
};

}  // namespace bagblend::detail
