#include "bagblend/reductions.hpp"

#include "convert.hpp"

namespace bagblend::bindings {
namespace {

using OptionalArray = std::optional<py::array>;

// Returns the array itself if the core can read it in place: its elements are `Widest` or one of
// the `Others`, aligned, with no negative stride. Else returns a copy as `Widest`.
template <class Widest, class... Others>
py::array readable(const py::array& array) {
  const bool has_type = (py::isinstance<py::array_t<Widest>>(array) || ... ||
                         py::isinstance<py::array_t<Others>>(array));
  const auto is_usable = [&](py::ssize_t bytes) {
    return bytes >= 0 && bytes % array.itemsize() == 0;
  };
  if (has_type && is_usable(reinterpret_cast<std::intptr_t>(array.data()) % array.itemsize()) &&
      std::all_of(array.strides(), array.strides() + array.ndim(), is_usable)) {
    return array;
  }
  return array.attr("astype")(py::dtype::of<Widest>());
}

// Views a readable array as the first alternative, from `Index` on, that has its element type.
template <class Variant, std::size_t Index = 0>
Variant to_variant(const py::array& array) {
  using T = typename std::variant_alternative_t<Index, Variant>::value_type;
  if constexpr (Index + 1 < std::variant_size_v<Variant>) {
    if (!py::isinstance<py::array_t<T>>(array)) return to_variant<Variant, Index + 1>(array);
  }
  return to_view<T>(array);
}

void require_shape(bool is_right, const py::array& array, const char* name, const char* shape) {
  if (is_right) return;
  throw py::value_error(py::str("{} must have shape {}, not {}.")
                            .format(name, shape, array.attr("shape"))
                            .cast<std::string>());
}

// Runs reduce(weights, execution) and returns its result as an array.
template <class Reduce>
py::array with_weights(const OptionalArray& given, std::size_t threads, const Reduce& reduce) {
  MemberWeights weights;
  py::object held;
  if (given && given->ndim() == 1) {
    const Array<double> list(*given);
    weights = to_span(list);
    held = list;
  } else if (given) {
    require_shape(given->ndim() == 2, *given, "weights", "(n_members,) or (n_rows, n_members)");
    held = readable<double>(*given);
    weights = to_view<double>(held);
  }
  return to_numpy(
      run(threads, [&](const Execution& execution) { return reduce(weights, execution); }));
}

py::array readable_labels(const py::array& labels) {
  require_shape(labels.ndim() == 2, labels, "labels", "(n_rows, n_members)");
  return readable<std::int64_t, std::int32_t, std::int8_t>(labels);
}

py::array vote_by_sign(const py::array& given, const OptionalArray& weights, std::size_t threads) {
  require_shape(given.ndim() == 2, given, "votes", "(n_rows, n_members)");
  const py::array array = readable<double, float, std::int64_t, std::int32_t, std::int8_t>(given);
  const auto votes = to_variant<Votes>(array);
  return with_weights(weights, threads,
                      [&](const auto&... rest) { return sign_vote(votes, rest...); });
}

py::array vote_by_plurality(const py::array& given, const OptionalArray& weights,
                            std::size_t threads) {
  const py::array array = readable_labels(given);
  const auto labels = to_variant<Labels>(array);
  return with_weights(weights, threads,
                      [&](const auto&... rest) { return plurality_vote(labels, rest...); });
}

py::array total_votes(const py::array& given, std::size_t classes, const OptionalArray& weights,
                      std::size_t threads) {
  const py::array array = readable_labels(given);
  const auto labels = to_variant<Labels>(array);
  return with_weights(weights, threads,
                      [&](const auto&... rest) { return vote_totals(labels, classes, rest...); });
}

template <auto Reduce>
py::array reduce_values(const py::array& given, const OptionalArray& weights, std::size_t threads) {
  const bool has_classes = given.ndim() == 3 && given.shape(2) > 0;
  require_shape(given.ndim() == 2 || has_classes, given, "values",
                "(n_rows, n_members), or (n_rows, n_members, n_classes) with at least one class");
  const py::array array = readable<double, float>(given);
  MemberValues values{
      to_features(has_classes ? py::array(array[py::make_tuple(py::ellipsis(), 0)]) : array)};
  if (has_classes) {
    values.classes = static_cast<std::size_t>(array.shape(2));
    values.class_stride = static_cast<std::size_t>(array.strides(2) / array.itemsize());
  }
  py::array result =
      with_weights(weights, threads, [&](const auto&... rest) { return Reduce(values, rest...); });
  return has_classes ? result : result.reshape({result.size()});
}

}  // namespace

void bind_reductions(py::module_& module) {
  module.def("sign_vote", &vote_by_sign, "votes"_a, "weights"_a, "threads"_a);
  module.def("plurality_vote", &vote_by_plurality, "labels"_a, "weights"_a, "threads"_a);
  module.def("vote_totals", &total_votes, "codes"_a, "n_classes"_a, "weights"_a, "threads"_a);
  module.def("weighted_mean", &reduce_values<&weighted_mean>, "values"_a, "weights"_a, "threads"_a);
  module.def("weighted_sum", &reduce_values<&weighted_sum>, "values"_a, "weights"_a, "threads"_a);
}

}  // namespace bagblend::bindings
