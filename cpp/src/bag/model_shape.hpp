// What a model takes and gives.
#pragma once

#include <algorithm>
#include <cstddef>

namespace bagblend::detail {

struct ModelShape {
  std::size_t columns = 0;
  // 0 for regression.
  std::size_t classes = 0;

  [[nodiscard]] std::size_t outputs() const { return std::max<std::size_t>(classes, 1); }
};

}  // namespace bagblend::detail
