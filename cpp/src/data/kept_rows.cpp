#include "data/kept_rows.hpp"

#include <algorithm>

#include "data/checks.hpp"
#include "data/sparse.hpp"

namespace bagblend::detail {

KeptRows::KeptRows(const Dataset& data) : original_(data) {
  if (std::find(data.weights.begin(), data.weights.end(), 0.0) == data.weights.end()) return;
  const auto rows = rows_of_positive_weight(data.weights, data.features.rows());
  const Features features = data.features.visit_any([&](const auto& view) {
    auto copy = copy_rows(view, rows);
    return Features(features_.emplace<decltype(copy)>(std::move(copy)).view());
  });
  labels_ = pick(data.labels, rows);
  targets_ = pick(data.targets, rows);
  weights_ = pick(data.weights, rows);
  groups_ = pick(data.groups, rows);
  copy_ = {features, labels_, targets_, weights_, groups_, data.schema};
}

}  // namespace bagblend::detail
