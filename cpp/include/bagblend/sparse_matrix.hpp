// A sparse matrix that owns its entries.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagblend/matrix.hpp"

namespace bagblend {

/// The arrays behind a SparseView.
template <class T>
struct SparseMatrix {
  std::vector<T> values{};
  std::vector<std::int32_t> indices{};
  std::vector<std::int32_t> starts{0};
  std::size_t columns = 0;

  [[nodiscard]] SparseView<T> view() const {
    return {values.data(), indices.data(), starts.data(), starts.size() - 1, columns};
  }
};

/// For float or double. A matrix in compressed sparse column (CSC) form is the SparseView of its
/// transpose, so this turns it into rows.
template <class T>
SparseMatrix<T> transpose(const SparseView<T>& view);

}  // namespace bagblend
