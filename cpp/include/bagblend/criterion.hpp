// What stumps and trees minimise when they choose a split.
#pragma once

#include <cstdint>
#include <string_view>

namespace bagblend {

enum class Criterion : std::uint8_t {
  /// Gini for classes, squared error for targets.
  automatic,
  gini,
  entropy,
  /// The weight of the misclassified rows.
  error,
  squared_error,
  /// Half the Poisson deviance, for counts and rates. No leaf estimates 0.
  poisson,
  /// The same as entropy.
  log_loss,
  /// The same as squared_error.
  friedman_mse,
};

/// The criterion's name in Python and in model files.
std::string_view criterion_name(Criterion criterion);
Criterion criterion_named(std::string_view name);

}  // namespace bagblend
