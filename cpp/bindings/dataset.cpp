#include "dataset.hpp"

namespace bagblend::bindings {

void bind_dataset(py::module_& module) {
  py::class_<Schema>(module, "Schema")
      .def(py::init<decltype(Schema::labels), decltype(Schema::column_names),
                    decltype(Schema::categories)>(),
           // Converting would turn any value of another type into a bool.
           "labels"_a.noconvert() = py::list(), "column_names"_a = py::list(),
           "categories"_a.noconvert() = py::dict())
      .def_readonly("labels", &Schema::labels)
      .def_readonly("column_names", &Schema::column_names)
      .def_readonly("categories", &Schema::categories);

  using Codes = std::optional<Array<std::int32_t>>;
  using Floats = std::optional<Array<double>>;
  const auto hold = [](const py::array& features, const Codes& labels, const Floats& targets,
                       const Floats& weights, const Codes& groups, const Schema& schema) {
    return HeldDataset{{to_features(features), to_span(labels), to_span(targets), to_span(weights),
                        to_span(groups), schema},
                       py::make_tuple(features, labels, targets, weights, groups)};
  };
  py::class_<HeldDataset>(module, "Dataset")
      .def(py::init(hold), "features"_a, "labels"_a = py::none(), "targets"_a = py::none(),
           "weights"_a = py::none(), "groups"_a = py::none(), "schema"_a = Schema{})
      .def(
          "fingerprint",
          [](const HeldDataset& self, std::size_t threads) {
            return run(threads, [&](const auto& how) { return fingerprint(self.data, how); });
          },
          "threads"_a);
}

}  // namespace bagblend::bindings
