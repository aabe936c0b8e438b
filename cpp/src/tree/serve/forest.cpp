#include "tree/serve/forest.hpp"

namespace bagblend::detail {

std::unique_ptr<Scorer> Forest::scorer(const WeightedMembers& terms, Job& job) const {
  return members().front()->compile(terms, job);
}

std::unique_ptr<Router> Forest::router(std::size_t rows, Job& job) const {
  return members().front()->router(members(), shape(), rows, job);
}

}  // namespace bagblend::detail
