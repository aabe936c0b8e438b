// Views of the caller's arrays, and the matrices that the library returns.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>
#include <variant>
#include <vector>

namespace bagblend {

/// Rows and draws a bag are each at most this many.
inline constexpr std::size_t kMaxCount = (std::size_t{1} << 31U) - 1;

/// A read-only matrix that the caller owns. Strides count elements.
template <class T>
struct MatrixView {
  using value_type = T;

  const T* data = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t row_stride = columns;
  std::size_t column_stride = 1;

  const T& operator()(std::size_t row, std::size_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  [[nodiscard]] MatrixView slice(std::size_t first_row, std::size_t count) const {
    return {data + first_row * row_stride, count, columns, row_stride, column_stride};
  }
};

/// A matrix in C order.
template <class T>
MatrixView<T> row_major(const T* data, std::size_t rows, std::size_t columns) {
  return {data, rows, columns, columns, 1};
}

/// A matrix in Fortran order.
template <class T>
MatrixView<T> column_major(const T* data, std::size_t rows, std::size_t columns) {
  return {data, rows, columns, 1, rows};
}

/// A read-only matrix in compressed sparse row (CSR) form, which the caller owns. Row r stores the
/// entries from starts[r] to starts[r + 1], whose indices are their columns and ascend. The rest of
/// the row is 0.
template <class T>
struct SparseView {
  using value_type = T;

  const T* values = nullptr;
  const std::int32_t* indices = nullptr;
  const std::int32_t* starts = nullptr;
  std::size_t rows = 0;
  std::size_t columns = 0;

  T operator()(std::size_t row, std::size_t column) const {
    const std::int32_t* end = indices + starts[row + 1];
    const auto wanted = static_cast<std::int32_t>(column);
    const std::int32_t* found = std::lower_bound(indices + starts[row], end, wanted);
    return found != end && *found == wanted ? values[found - indices] : 0;
  }
  [[nodiscard]] SparseView slice(std::size_t first_row, std::size_t count) const {
    return {values, indices, starts + first_row, count, columns};
  }
};

/// A view of float or double features, dense or sparse, with a row per sample. NaN marks a missing
/// value. Stumps and trees take sparse features, and give what they would for the dense table.
class Features {
 public:
  Features() = default;
  Features(MatrixView<float> view) : dense_(view) {}
  Features(MatrixView<double> view) : dense_(view) {}
  Features(SparseView<float> view) : sparse_(view), is_sparse_(true) {}
  Features(SparseView<double> view) : sparse_(view), is_sparse_(true) {}

  [[nodiscard]] bool is_sparse() const { return is_sparse_; }
  /// Calls `visitor` with the MatrixView inside, which is empty if the features are sparse.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return std::visit(std::forward<Visitor>(visitor), dense_);
  }
  /// Calls `visitor` with the SparseView inside, which is empty if the features are dense.
  template <class Visitor>
  decltype(auto) visit_sparse(Visitor&& visitor) const {
    return std::visit(std::forward<Visitor>(visitor), sparse_);
  }
  /// Calls `visitor` with whichever view is inside.
  template <class Visitor>
  decltype(auto) visit_any(const Visitor& visitor) const {
    return is_sparse_ ? visit_sparse(visitor) : visit(visitor);
  }
  /// The view inside if it is dense and its elements are T, else null.
  template <class T>
  [[nodiscard]] const MatrixView<T>* as() const {
    return is_sparse_ ? nullptr : std::get_if<MatrixView<T>>(&dense_);
  }
  [[nodiscard]] std::size_t rows() const {
    return visit_any([](const auto& view) { return view.rows; });
  }
  [[nodiscard]] std::size_t columns() const {
    return visit_any([](const auto& view) { return view.columns; });
  }
  [[nodiscard]] Features slice(std::size_t first_row, std::size_t count) const {
    return visit_any([&](const auto& view) { return Features(view.slice(first_row, count)); });
  }

 private:
  std::variant<MatrixView<float>, MatrixView<double>> dense_;
  std::variant<SparseView<float>, SparseView<double>> sparse_;
  bool is_sparse_ = false;
};

namespace detail {

void* allocate(std::size_t count, std::size_t element_bytes);
void deallocate(void* memory, std::size_t bytes) noexcept;

// Aligns to cache lines, asks for huge pages when large, and leaves new elements unwritten so
// that the thread which fills a page is the first to touch it.
template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class Other>
  BufferAllocator(const BufferAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count, sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept {
    detail::deallocate(memory, count * sizeof(T));
  }
  template <class Element>
  void construct(Element* place) {
    ::new (static_cast<void*>(place)) Element;
  }
  bool operator==(const BufferAllocator&) const = default;
};

// Buffer<T>(n) is uninitialised; Buffer<T>(n, value) is filled.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

std::size_t checked_product(std::size_t first, std::size_t second);

}  // namespace detail

/// A matrix in C order that owns its values.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  /// The values start unwritten.
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), values_(detail::checked_product(rows, columns)) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] T* row(std::size_t index) { return values_.data() + index * columns_; }
  [[nodiscard]] const T* row(std::size_t index) const { return values_.data() + index * columns_; }
  [[nodiscard]] MatrixView<T> view() const { return row_major(values_.data(), rows_, columns_); }
  const T& operator()(std::size_t index, std::size_t column) const { return row(index)[column]; }
  bool operator==(const Matrix&) const = default;

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  detail::Buffer<T> values_;
};

}  // namespace bagblend
