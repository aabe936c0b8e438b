#include "dataset.hpp"

namespace bagblend::bindings {

namespace {

constexpr std::array<std::string_view, 5> kKinds{"unspecified", "number", "time", "category",
                                                 "ordered_category"};

using Values = std::vector<Value>;
using CategoryLists = std::map<std::size_t, Values>;

Schema make_schema(Values labels, std::vector<std::string> column_names,
                   const CategoryLists& categories, const std::vector<std::string>& kinds,
                   Values column_labels) {
  Schema schema{.labels = std::move(labels),
                .column_names = std::move(column_names),
                .categories = {categories.begin(), categories.end()},
                .column_labels = std::move(column_labels)};
  for (const auto& kind : kinds) schema.kinds.push_back(to_enum<ColumnKind>(kind, kKinds));
  return schema;
}

std::vector<std::string_view> kind_names(const Schema& schema) {
  std::vector<std::string_view> names;
  names.reserve(schema.kinds.size());
  for (const ColumnKind kind : schema.kinds) names.push_back(kKinds[static_cast<int>(kind)]);
  return names;
}

}  // namespace

void bind_dataset(py::module_& module) {
  module.attr("UNSEEN_CATEGORY") = kUnseenCategory;
  py::class_<Schema>(module, "Schema")
      // Converting would turn a value of any other type into a bool.
      .def(py::init(&make_schema), "labels"_a.noconvert() = py::list(),
           "column_names"_a = py::list(), "categories"_a.noconvert() = py::dict(),
           "kinds"_a = py::list(), "column_labels"_a.noconvert() = py::list())
      .def_readonly("labels", &Schema::labels)
      .def_readonly("column_names", &Schema::column_names)
      .def_readonly("column_labels", &Schema::column_labels)
      .def_property_readonly("kinds", kind_names)
      .def_property_readonly("categories", [](const Schema& self) {
        return CategoryLists(self.categories.begin(), self.categories.end());
      });

  using Codes = std::optional<Array<std::int32_t>>;
  using Floats = std::optional<Array<double>>;
  const auto hold = [](const py::object& features, const Codes& labels, const Floats& targets,
                       const Floats& weights, const Codes& groups, const Schema& schema) {
    py::list arrays;
    arrays.append(features);
    // The core indexes by these after checking them once, so no other thread may write to them.
    const auto copy = [&](const auto& values) {
      const auto copied = to_numpy(to_vector(to_span(values)));
      arrays.append(copied);
      return std::span(copied.data(), static_cast<std::size_t>(copied.size()));
    };
    return HeldDataset{
        {to_features(features), copy(labels), copy(targets), copy(weights), copy(groups), schema},
        arrays};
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
