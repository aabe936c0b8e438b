// Trains stumps 64 at a time, one a SIMD lane. Where a lane cannot hold its bag exactly, it
// shortlists columns for the tree trainer.
#pragma once

#include <memory>

#include "bag/trainer.hpp"
#include "bagblend/criterion.hpp"

namespace bagblend::detail {

std::unique_ptr<Trainer> make_lane_trainer(Criterion criterion, const Training& training);

}  // namespace bagblend::detail
