// Views of the caller's arrays, and the matrices that the library returns.
#pragma once

#include <cstddef>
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

/// A view of float or double features, a row a sample. NaN marks a missing value.
class Features {
 public:
  Features() = default;
  Features(MatrixView<float> view) : view_(view) {}
  Features(MatrixView<double> view) : view_(view) {}

  /// Calls `visitor` with the MatrixView<float> or MatrixView<double> inside.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    return std::visit(std::forward<Visitor>(visitor), view_);
  }
  /// The view inside if its elements are T, else null.
  template <class T>
  [[nodiscard]] const MatrixView<T>* as() const {
    return std::get_if<MatrixView<T>>(&view_);
  }
  [[nodiscard]] std::size_t rows() const {
    return visit([](const auto& view) { return view.rows; });
  }
  [[nodiscard]] std::size_t columns() const {
    return visit([](const auto& view) { return view.columns; });
  }
  [[nodiscard]] Features slice(std::size_t first_row, std::size_t count) const {
    return visit([&](const auto& view) { return Features(view.slice(first_row, count)); });
  }

 private:
  std::variant<MatrixView<float>, MatrixView<double>> view_;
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
