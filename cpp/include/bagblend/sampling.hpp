// Which rows and columns each member gets. Member t's draws depend on (seed, t) alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"

namespace bagblend {

namespace detail {
class Sampler;
}

enum class Scheme : std::uint8_t {
  uniform,
  /// Every bag keeps the classes' shares, with at least one draw a class where the size allows.
  stratified,
  /// Every class gets the same number of draws: by default, the smallest class's size.
  balanced,
  /// Runs of consecutive rows: starting anywhere and wrapping round, or disjoint without
  /// replacement.
  blocks,
};

struct Sampling {
  /// Draws a bag: of rows, or of groups if the data has them. By default, as many as there are.
  std::optional<std::size_t> size{};
  /// The same as a multiple of the rows or groups, rounded down to no less than 1.
  std::optional<double> fraction{};
  bool with_replacement = true;
  /// Columns a member. By default, as many as there are.
  std::optional<std::size_t> columns{};
  bool columns_with_replacement = false;
  Scheme scheme = Scheme::uniform;
  /// Rows a block, for Scheme::blocks.
  std::size_t block_length = 0;

  bool operator==(const Sampling&) const = default;
};

/// What bags are drawn from. The spans are optional and hold one entry a row.
struct Population {
  std::size_t rows = 0;
  std::size_t columns = 1;
  std::span<const double> weights{};
  /// Classes numbered from 0, for the stratified and balanced schemes.
  std::span<const std::int32_t> strata{};
  std::span<const std::int32_t> groups{};
};

/// Everything that decides the bags. Immutable, cheap to copy and safe to share between threads.
class SamplingPlan {
 public:
  SamplingPlan(const Population& population, const Sampling& sampling, std::uint64_t seed);

  [[nodiscard]] Population population() const;
  [[nodiscard]] const Sampling& sampling() const;
  [[nodiscard]] std::uint64_t seed() const;

  /// The member's rows with their repeats, in the order drawn.
  [[nodiscard]] std::vector<std::int32_t> rows(std::size_t member) const;
  /// The member's columns, ascending.
  [[nodiscard]] std::vector<std::uint32_t> columns(std::size_t member) const;
  /// A seed for the member's own randomness.
  [[nodiscard]] std::uint64_t member_seed(std::size_t member) const;
  /// Weights are draw probabilities when single rows are drawn with replacement. Otherwise
  /// unequal weights are left for the members to honour, and this is true.
  [[nodiscard]] bool passes_weights_on() const;

  [[nodiscard]] const detail::Sampler& sampler() const { return *sampler_; }
  bool operator==(const SamplingPlan& other) const;

 private:
  std::shared_ptr<const detail::Sampler> sampler_;
};

struct BootstrapOptions {
  /// Draws a bag; `rows` by default.
  std::optional<std::size_t> size{};
  std::uint64_t seed = 0;
};

/// (bags, size) row indices: the bags that fit_bag draws from the same seed.
Matrix<std::int32_t> bootstrap_indices(std::size_t rows, std::size_t bags,
                                       const BootstrapOptions& options = {},
                                       const Execution& execution = {});

/// The same bags as (bags, rows) counts.
Matrix<std::int32_t> bootstrap_counts(std::size_t rows, std::size_t bags,
                                      const BootstrapOptions& options = {},
                                      const Execution& execution = {});

}  // namespace bagblend
