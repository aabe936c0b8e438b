#pragma once

#include <span>

#include "data/scan.hpp"

namespace bagblend::detail {

inline bool are_finite(std::span<const double> values) {
  const NonFinite found =
      BAGBLEND_KERNEL(find_non_finite)(row_major(values.data(), 1, values.size()));
  return !found.missing && !found.infinite;
}

}  // namespace bagblend::detail
