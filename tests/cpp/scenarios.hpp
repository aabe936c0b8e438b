// Generated data, and fits that between them reach every learner, scheme and link.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bagblend/bagblend.hpp"

namespace testing {

// Columns are continuous, few-valued and duplicated in turn. `classes` is 0 for regression.
struct Sample {
  Sample(std::size_t row_count, std::size_t column_count, std::size_t classes, bool gaps = false);

  [[nodiscard]] bagblend::Dataset data(bool as_floats = false) const;

  std::size_t rows;
  std::size_t columns;
  std::vector<double> values;
  std::vector<float> floats;
  std::vector<std::int32_t> labels;
  std::vector<double> targets;
  std::vector<double> weights;
  std::vector<std::int32_t> groups;
  // If `starts` is not empty, the features are these nonzero values.
  std::vector<double> stored;
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> starts;
};

struct Scenario {
  std::string name;
  bagblend::Learner learner;
  std::size_t classes = 2;
  std::size_t columns = 7;
  bagblend::BagOptions options{};
  bool gaps = false;
  bool mostly_zero = false;
  bool as_sparse = false;
  // Column 1 holds categories.
  bool categories = false;
  bool floats = false;
  bool weighted = false;
  bool grouped = false;
  // Uneven member weights go through this link.
  std::optional<bagblend::Link> link{};

  [[nodiscard]] Sample sample(std::size_t rows) const;
  // Trains at most `most_members`.
  [[nodiscard]] bagblend::Bag fit(const Sample& sample, const bagblend::Execution& execution = {},
                                  std::size_t most_members = bagblend::kMaxMembers) const;
};

std::vector<Scenario> scenarios();

}  // namespace testing
