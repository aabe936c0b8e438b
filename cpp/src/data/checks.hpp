// Refusing bad data, with a message that says where it is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/dataset.hpp"
#include "bagblend/learner.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

void check_shape(std::size_t rows, std::size_t columns);
void check_features_view(const Features& features);
// An optional array is empty or has one entry a row.
void check_optional_length(const char* name, std::size_t length, std::size_t rows);
void check_weights(std::span<const double> weights, std::size_t rows);
void check_schema(const Schema& schema, std::size_t columns, std::size_t classes);

// All rows if `weights` is empty.
std::vector<std::uint32_t> rows_of_positive_weight(std::span<const double> weights,
                                                   std::size_t rows);

// Refuses infinities, and NaN if the learner cannot use it.
class FeatureCheck {
 public:
  FeatureCheck(const Features& features, const Schema& schema, const LearnerInfo& learner,
               bool accepts_missing)
      : features_(features),
        schema_(schema),
        learner_(learner),
        accepts_missing_(accepts_missing) {}

  // Both return whether there is a NaN.
  [[nodiscard]] bool check_block(const Features& block) const;
  bool check_all(Job& job) const;

 private:
  [[noreturn]] void refuse_first_bad_column() const;

  const Features& features_;
  const Schema& schema_;
  const LearnerInfo& learner_;
  bool accepts_missing_;
};

}  // namespace bagblend::detail
