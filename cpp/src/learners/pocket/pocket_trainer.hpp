#pragma once

#include <memory>

#include "bagblend/pocket.hpp"
#include "learners/trainer.hpp"

namespace bagblend::detail {

std::unique_ptr<Trainer> make_pocket_trainer(const Training& training, const Pocket& options);

}  // namespace bagblend::detail
