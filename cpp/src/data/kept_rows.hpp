#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "bagblend/dataset.hpp"
#include "bagblend/sparse_matrix.hpp"

namespace bagblend::detail {

// The values at `rows`, or none if `values` is empty.
template <class T>
std::vector<T> pick(std::span<const T> values, std::span<const std::uint32_t> rows) {
  std::vector<T> picked(values.empty() ? 0 : rows.size());
  for (std::size_t at = 0; at < picked.size(); ++at) picked[at] = values[rows[at]];
  return picked;
}

// A dataset without its rows of weight zero. It copies only if there are any.
class KeptRows {
 public:
  explicit KeptRows(const Dataset& data);
  KeptRows(const KeptRows&) = delete;
  KeptRows& operator=(const KeptRows&) = delete;

  [[nodiscard]] const Dataset& data() const { return dropped_any() ? copy_ : original_; }
  [[nodiscard]] bool dropped_any() const { return !weights_.empty(); }

 private:
  const Dataset& original_;
  Dataset copy_;
  std::variant<Matrix<float>, Matrix<double>, SparseMatrix<float>, SparseMatrix<double>> features_;
  std::vector<std::int32_t> labels_;
  std::vector<double> targets_;
  std::vector<double> weights_;
  std::vector<std::int32_t> groups_;
};

}  // namespace bagblend::detail
