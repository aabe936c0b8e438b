#pragma once

#include <cstddef>

#include "bagblend/tree.hpp"
#include "tree/train/growth.hpp"

namespace bagblend::detail {

// For a member of this many rows, repeats included, and columns.
Limits settle_limits(const Tree& tree, Criterion criterion, std::size_t rows, std::size_t columns);

}  // namespace bagblend::detail
