#include "reductions/gram.hpp"

#include "convert.hpp"

namespace bagblend::bindings {
namespace {

py::array grams_of(const py::array& values, double scale, const Array<double>& basis,
                   const Array<double>& lines, const Array<double>& weights,
                   const Array<std::int32_t>& folds, std::size_t n_folds, std::size_t threads) {
  const detail::GramRows input{.values = to_features(values),
                               .scale = scale,
                               .basis = to_span(basis),
                               .lines = to_span(lines),
                               .weights = to_span(weights),
                               .folds = to_span(folds)};
  py::array grams = to_numpy(run(threads, [&](const Execution& execution) {
    return detail::fold_grams(input, n_folds, execution);
  }));
  return grams.reshape({n_folds, input.width(), input.width()});
}

}  // namespace

void bind_gram(py::module_& module) {
  module.def("fold_grams", &grams_of, "values"_a, "scale"_a, "basis"_a, "lines"_a, "weights"_a,
             "folds"_a, "n_folds"_a, "threads"_a);
}

}  // namespace bagblend::bindings
