// The trainer of trees, which also trains the stumps that do not suit SIMD lanes.
#pragma once

#include <memory>

#include "bagblend/tree.hpp"
#include "learners/trainer.hpp"

namespace bagblend::detail {

// Takes any criterion, Criterion::error included. Its batch size is 1.
std::unique_ptr<Trainer> make_tree_trainer(const Tree& tree, const Training& training);

}  // namespace bagblend::detail
