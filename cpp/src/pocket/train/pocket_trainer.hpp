#pragma once

#include <memory>

#include "bag/trainer.hpp"
#include "bagblend/pocket.hpp"

namespace bagblend::detail {

std::unique_ptr<Trainer> make_pocket_trainer(const Training& training, const Pocket& options);

}  // namespace bagblend::detail
