// How many draws a sample makes, in all and from each class.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "bagblend/sampling.hpp"

namespace bagblend::detail {

// The draws per sample that `sampling` asks for from `units` rows or groups.
std::size_t total_quota(const Sampling& sampling, std::size_t units);

// The same, divided between classes that hold `sizes` units, none empty, with total `weights`.
std::vector<std::size_t> class_quotas(const Sampling& sampling, std::span<const std::size_t> sizes,
                                      std::span<const double> weights);

}  // namespace bagblend::detail
