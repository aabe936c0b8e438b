// Conversions between NumPy and the core's types, and running the core without the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "bagblend/execution.hpp"
#include "bagblend/matrix.hpp"
#include "runtime/delete_matrix.hpp"
#include "runtime/function_ref.hpp"

namespace bagblend::bindings {

namespace py = pybind11;
using pybind11::literals::operator""_a;

// A contiguous array of T, converted if need be.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> to_span(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<const T> to_span(const std::optional<Array<T>>& array) {
  return array ? to_span(*array) : std::span<const T>{};
}

template <class T>
std::vector<T> to_vector(std::span<const T> values) {
  return {values.begin(), values.end()};
}

// A view of a 2-D array whose elements are T.
template <class T>
MatrixView<T> to_view(const py::array& array) {
  if (array.ndim() != 2) throw py::value_error("expected a 2-D array");
  const auto stride = [&](int axis) -> std::size_t {
    if (array.shape(axis) <= 1) return 1;
    const py::ssize_t bytes = array.strides(axis);
    if (bytes < 0 || bytes % static_cast<py::ssize_t>(sizeof(T)) != 0) {
      throw py::value_error("the array's strides are negative or unaligned; copy it");
    }
    return static_cast<std::size_t>(bytes) / sizeof(T);
  };
  if (reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T) != 0) {
    throw py::value_error("the array is unaligned; copy it");
  }
  return {static_cast<const T*>(array.data()), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1)), stride(0), stride(1)};
}

// A view of a float32 or float64 array, or of a SciPy CSR matrix of those with int32 indices.
Features to_features(const py::handle& table);

// Moves `values` to the heap, for an array to own.
template <class Values>
std::pair<const Values*, py::capsule> adopt(Values values, void (*release)(void*)) {
  auto held = std::make_unique<Values>(std::move(values));
  py::capsule owner(held.get(), release);
  return {held.release(), std::move(owner)};
}

template <class T>
py::array_t<T> to_numpy(std::vector<T> values) {
  const auto [held, owner] =
      adopt(std::move(values), [](void* pointer) { delete static_cast<std::vector<T>*>(pointer); });
  return py::array_t<T>(static_cast<py::ssize_t>(held->size()), held->data(), owner);
}

template <class T>
py::array_t<T> to_numpy(Matrix<T> values) {
  const auto [held, owner] = adopt(std::move(values), &detail::delete_matrix<T>);
  return py::array_t<T>({held->rows(), held->columns()}, held->row(0), owner);
}

// Enumerations cross as text; `names` lists them in order.
template <class Enum, std::size_t Count>
Enum to_enum(std::string_view name, const std::array<std::string_view, Count>& names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw py::value_error("unknown option '" + std::string(name) + "'");
  return static_cast<Enum>(found - names.begin());
}

void run_without_gil(std::size_t threads, detail::FunctionRef<void(const Execution&)> work,
                     const py::object& on_progress);

// Returns work(execution), run without the GIL and stopped by Ctrl-C. Use this, never
// py::gil_scoped_release, which aborts if Python exits meanwhile.
template <class Work>
auto run(std::size_t threads, const Work& work, const py::object& on_progress = py::none()) {
  using Result = std::invoke_result_t<Work, const Execution&>;
  if constexpr (std::is_void_v<Result>) {
    run_without_gil(threads, work, on_progress);
  } else {
    std::optional<Result> result;
    run_without_gil(threads, [&](const Execution& how) { result.emplace(work(how)); }, on_progress);
    return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access): set, or it threw.
  }
}

}  // namespace bagblend::bindings
