// Prediction for an ensemble of stumps, folded into one step function a column.
#pragma once

#include <memory>

#include "bag/member.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

// The members are TreeMembers. Returns null if one has more than one split, or if the leaves hold
// so few of the classes that a table of sums would dwarf the model.
std::unique_ptr<Scorer> fold_stumps(const Ensemble& ensemble, Job& job);

}  // namespace bagblend::detail
