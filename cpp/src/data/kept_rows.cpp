#include "data/kept_rows.hpp"

#include <algorithm>

#include "data/checks.hpp"

namespace bagblend::detail {

KeptRows::KeptRows(const Dataset& data) : original_(data) {
  if (std::find(data.weights.begin(), data.weights.end(), 0.0) == data.weights.end()) return;
  const auto rows = rows_of_positive_weight(data.weights, data.features.rows());
  const Features features = data.features.visit([&]<class T>(const MatrixView<T>& view) {
    auto& matrix = features_.emplace<Matrix<T>>(rows.size(), view.columns);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      for (std::size_t column = 0; column < view.columns; ++column) {
        matrix.row(at)[column] = view(rows[at], column);
      }
    }
    return Features(matrix.view());
  });
  labels_ = pick(data.labels, rows);
  targets_ = pick(data.targets, rows);
  weights_ = pick(data.weights, rows);
  groups_ = pick(data.groups, rows);
  copy_ = {features, labels_, targets_, weights_, groups_, data.schema};
}

}  // namespace bagblend::detail
