#include "convert.hpp"

namespace bagblend::bindings {
namespace {

// The matrix keeps its arrays alive.
template <class T>
std::span<const T> part_of(const py::handle& matrix, const char* name) {
  const py::object part = matrix.attr(name);
  if (!py::isinstance<Array<T>>(part))
    throw py::type_error("a sparse matrix must be contiguous, with int32 indices");
  return to_span(py::reinterpret_borrow<Array<T>>(part));
}

template <class T>
SparseView<T> to_sparse_view(const py::handle& matrix) {
  const auto values = part_of<T>(matrix, "data");
  const auto indices = part_of<std::int32_t>(matrix, "indices");
  const auto starts = part_of<std::int32_t>(matrix, "indptr");
  const auto shape = matrix.attr("shape").cast<std::pair<std::size_t, std::size_t>>();
  if (starts.size() != shape.first + 1 ||
      std::cmp_greater(starts.back(), std::min(values.size(), indices.size()))) {
    throw py::value_error("the sparse matrix's indptr does not match its shape and values");
  }
  return {values.data(), indices.data(), starts.data(), shape.first, shape.second};
}

}  // namespace

Features to_features(const py::handle& table) {
  if (py::isinstance<py::array_t<float>>(table))
    return to_view<float>(py::reinterpret_borrow<py::array>(table));
  if (py::isinstance<py::array_t<double>>(table))
    return to_view<double>(py::reinterpret_borrow<py::array>(table));
  if (py::getattr(table, "format", py::none()).equal(py::str("csr"))) {
    if (py::isinstance<py::array_t<float>>(table.attr("data"))) return to_sparse_view<float>(table);
    if (py::isinstance<py::array_t<double>>(table.attr("data")))
      return to_sparse_view<double>(table);
  }
  throw py::type_error("features must be a float32 or float64 array or CSR matrix");
}

}  // namespace bagblend::bindings
