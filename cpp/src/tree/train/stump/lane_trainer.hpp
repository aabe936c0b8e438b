// Trains stumps 64 at a time, one per SIMD lane. Where a lane cannot hold its sample exactly, it
// shortlists columns for the tree trainer.
#pragma once

#include <memory>

#include "bag/trainer.hpp"
#include "bagblend/tree.hpp"

namespace bagblend::detail {

// Whether lanes support the job, and are quicker than the tree trainer.
bool stump_lanes_take(Criterion criterion, const Training& training);

// `tree` is the same stump as the tree trainer takes it. Its criterion is resolved.
std::unique_ptr<Trainer> make_lane_trainer(const Tree& tree, const Training& training);

}  // namespace bagblend::detail
