// Checking, hashing and reading sparse features, at a cost that follows their stored values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/sparse_matrix.hpp"

namespace bagblend::detail {

// Refuses starts that fall, and indices that do not ascend within the columns.
void check_sparse_structure(const Features& features);

// The stored values as one dense row.
Features stored_values(const Features& features);

// Ignores the element type and stored zeros.
std::uint64_t hash_sparse(const Features& features);

// Calls take(row, column, value) for each stored entry, in order.
template <class T, class Take>
void for_each_entry(const SparseView<T>& view, const Take& take) {
  for (std::size_t row = 0; row < view.rows; ++row) {
    for (std::int32_t at = view.starts[row]; at < view.starts[row + 1]; ++at) {
      take(row, static_cast<std::size_t>(view.indices[at]), view.values[at]);
    }
  }
}

// The same for every cell of a dense matrix.
template <class T, class Take>
void for_each_entry(const MatrixView<T>& view, const Take& take) {
  for (std::size_t row = 0; row < view.rows; ++row) {
    for (std::size_t column = 0; column < view.columns; ++column)
      take(row, column, view(row, column));
  }
}

template <class T>
SparseMatrix<T> copy_rows(const SparseView<T>& view, std::span<const std::uint32_t> rows) {
  SparseMatrix<T> copy{.columns = view.columns};
  for (const std::uint32_t row : rows) {
    const std::int32_t first = view.starts[row];
    const std::int32_t end = view.starts[row + 1];
    copy.values.insert(copy.values.end(), view.values + first, view.values + end);
    copy.indices.insert(copy.indices.end(), view.indices + first, view.indices + end);
    copy.starts.push_back(static_cast<std::int32_t>(copy.values.size()));
  }
  return copy;
}

template <class T>
Matrix<T> copy_rows(const MatrixView<T>& view, std::span<const std::uint32_t> rows) {
  Matrix<T> copy(rows.size(), view.columns);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (std::size_t column = 0; column < view.columns; ++column) {
      copy.row(at)[column] = view(rows[at], column);
    }
  }
  return copy;
}

}  // namespace bagblend::detail
