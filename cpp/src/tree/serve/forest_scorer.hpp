#pragma once

#include <memory>

#include "bag/scorer.hpp"
#include "tree/serve/forest_layout.hpp"

namespace bagblend::detail {

// `plan` is of the terms' trees, and CompiledForest supports it.
std::unique_ptr<Scorer> make_forest_scorer(const WeightedMembers& terms, ForestPlan plan, Job& job);

}  // namespace bagblend::detail
