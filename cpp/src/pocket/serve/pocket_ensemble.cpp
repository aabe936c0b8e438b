#include "pocket/serve/pocket_ensemble.hpp"

namespace bagblend::detail {

std::unique_ptr<Scorer> PocketEnsemble::scorer(const WeightedMembers& terms, Job& job) const {
  return members().front()->compile(terms, job);
}

}  // namespace bagblend::detail
