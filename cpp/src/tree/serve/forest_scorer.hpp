#pragma once

#include <memory>

#include "bag/member.hpp"

namespace bagblend::detail {

// The fused scorer of an ensemble of TreeMembers.
std::unique_ptr<Scorer> compile_forest(const Ensemble& ensemble, Job& job);

}  // namespace bagblend::detail
