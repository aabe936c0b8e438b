#include "data/checks.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <string>

#include "data/scan.hpp"
#include "data/sparse.hpp"
#include "runtime/errors.hpp"

namespace bagblend::detail {

void check_shape(std::size_t rows, std::size_t columns) {
  require(rows >= 1 && rows <= kMaxCount, "the number of rows must be from 1 to ", kMaxCount,
          ", not ", rows, ".");
  require(columns >= 1 && columns <= kMaxColumns, "the number of columns must be from 1 to ",
          kMaxColumns, ", not ", columns, ".");
}

void check_features_view(const Features& features) {
  check_shape(features.rows(), features.columns());
  if (features.is_sparse()) {
    check_sparse_structure(features);
    return;
  }
  require(features.visit([](const auto& view) { return view.data != nullptr; }),
          "the features point to no data.");
}

void check_optional_length(const char* name, std::size_t length, std::size_t rows) {
  require(length == 0 || length == rows, "there are ", length, " ", name, " for ", rows,
          " rows. Give one a row.");
}

void check_weights(std::span<const double> weights, std::size_t rows) {
  check_optional_length("weights", weights.size(), rows);
  bool any_positive = weights.empty();
  for (std::size_t row = 0; row < weights.size(); ++row) {
    require(std::isfinite(weights[row]) && weights[row] >= 0, "the weight of row ", row, " is ",
            weights[row], ". Weights must be finite and not negative.");
    any_positive |= weights[row] > 0;
  }
  require(any_positive, "all weights are zero, which leaves no row to learn from.");
}

void check_schema(const Schema& schema, std::size_t columns, std::size_t classes) {
  require(schema.labels.empty() || schema.labels.size() == classes, "the schema names ",
          schema.labels.size(), " labels for ", classes, " classes.");
  for (const std::size_t listed :
       {schema.column_names.size(), schema.kinds.size(), schema.column_labels.size()}) {
    require(listed == 0 || listed == columns, "the schema has ", listed, " names or kinds for ",
            columns, " columns.");
  }
  require(schema.categories.empty() || schema.categories.rbegin()->first < columns,
          "the schema lists categories for a column that is not there.");
}

std::vector<std::uint32_t> rows_of_positive_weight(std::span<const double> weights,
                                                   std::size_t rows) {
  std::vector<std::uint32_t> kept;
  kept.reserve(rows);
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (weights.empty() || weights[row] > 0) kept.push_back(row);
  }
  return kept;
}

bool FeatureCheck::check_block(const Features& block) const {
  require(accepts_missing_ || !block.is_sparse(), "a ", learner_.name,
          " takes no sparse features. Make them dense, or use stumps or trees.");
  const NonFinite found =
      BAGBLEND_KERNEL(find_non_finite)(block.is_sparse() ? stored_values(block) : block);
  if (found.infinite || (found.missing && !accepts_missing_)) refuse_first_bad_column();
  return found.missing;
}

bool FeatureCheck::check_all(Job& job) const {
  if (features_.is_sparse()) return check_block(features_);
  std::atomic<bool> missing = false;
  scan_in_blocks(features_, job, [&](const Features& block, std::size_t /*first_row*/) {
    if (check_block(block)) missing = true;
  });
  return missing;
}

void FeatureCheck::refuse_first_bad_column() const {
  std::vector<std::size_t> infinite(features_.columns());
  std::vector<std::size_t> missing(features_.columns());
  features_.visit_any([&](const auto& view) {
    for_each_entry(view, [&](std::size_t /*row*/, std::size_t column, double value) {
      infinite[column] += std::isinf(value) ? 1 : 0;
      missing[column] += !accepts_missing_ && std::isnan(value) ? 1 : 0;
    });
  });
  std::size_t column = 0;
  while (column + 1 < infinite.size() && infinite[column] + missing[column] == 0) ++column;
  const std::string name = schema_.column_names.empty() ? std::to_string(column)
                                                        : "'" + schema_.column_names[column] + "'";
  const auto values = [](std::size_t count) { return count == 1 ? " value" : " values"; };
  require(infinite[column] == 0, "column ", name, " has ", infinite[column], " infinite",
          values(infinite[column]), " (inf). Clip infinities to finite numbers",
          accepts_missing_ ? ", or mark them as missing with NaN." : ".");
  refuse("column ", name, " has ", missing[column], " missing", values(missing[column]),
         " (NaN), which a ", learner_.name,
         " cannot use. Impute them (in Python, sklearn.impute.SimpleImputer), or use stumps or "
         "trees.");
}

}  // namespace bagblend::detail
