#include "bagblend/bag.hpp"

#include <pybind11/stl/filesystem.h>

#include "bagblend/storage.hpp"
#include "bagblend/with_plan.hpp"
#include "blend.hpp"
#include "dataset.hpp"

namespace bagblend::bindings {
namespace {

template <auto Predict>
void bind_prediction(py::class_<Bag>& type, const char* name) {
  type.def(
      name,
      [](const Bag& self, const py::object& array, std::size_t threads) {
        const Features features = to_features(array);
        return to_numpy(
            run(threads, [&](const auto& how) { return (self.*Predict)(features, how); }));
      },
      "features"_a, "threads"_a);
}

py::dict metadata_arrays(const Bag& bag) {
  py::dict arrays;
  for (const auto& [name, values] : bag.metadata().arrays) arrays[py::str(name)] = to_numpy(values);
  return arrays;
}

Bag with_metadata(const Bag& bag, std::map<std::string, std::string> texts,
                  const std::map<std::string, Array<double>>& arrays) {
  Metadata metadata{.texts = std::move(texts)};
  for (const auto& [name, values] : arrays) metadata.arrays[name] = to_vector(to_span(values));
  return bag.with_metadata(std::move(metadata));
}

void bind_model(py::module_& module) {
  py::class_<Bag> type(module, "Bag");
  type.def_property_readonly("size", &Bag::size)
      .def_property_readonly("n_columns", &Bag::columns)
      .def_property_readonly("n_classes", &Bag::classes)
      .def_property_readonly("first_member", &Bag::first_member)
      .def_property_readonly("data_fingerprint", &Bag::data_fingerprint)
      .def_property_readonly("learner_name", [](const Bag& self) { return self.learner().name; })
      .def_property_readonly("learner_parameters",
                             [](const Bag& self) { return self.learner().parameters; })
      .def_property_readonly("plan", [](const Bag& self) { return self.plan(); })
      .def_property_readonly("schema", &Bag::schema)
      .def_property_readonly("blend", &Bag::blend)
      .def_property_readonly("metadata_texts",
                             [](const Bag& self) { return self.metadata().texts; })
      .def_property_readonly("metadata_arrays", metadata_arrays)
      .def("with_blend", &Bag::with_blend, "blend"_a)
      .def("with_metadata", with_metadata, "texts"_a, "arrays"_a)
      .def("with_plan", &with_plan, "plan"_a)
      .def("extract", &Bag::extract, "member"_a)
      .def("feature_importances",
           [](const Bag& self) { return to_numpy(self.feature_importances()); })
      .def(py::init([](const py::bytes& bytes) { return from_bytes(std::string_view(bytes)); }))
      // With py::pickle instead, skops and pickle's first protocols would abort the interpreter.
      .def("__reduce__", [](const Bag& self) {
        return py::make_tuple(py::type::of<Bag>(), py::make_tuple(py::bytes(to_bytes(self))));
      });
  bind_prediction<&Bag::predict_classes>(type, "predict_classes");
  bind_prediction<&Bag::predict_values>(type, "predict_values");
  bind_prediction<&Bag::predict_probabilities>(type, "predict_probabilities");
  bind_prediction<&Bag::predict_scores>(type, "predict_scores");
  bind_prediction<&Bag::member_votes>(type, "member_votes");
  bind_prediction<&Bag::member_outputs>(type, "member_outputs");
  bind_prediction<&Bag::out_of_bag>(type, "out_of_bag");
}

}  // namespace

void bind_bag(py::module_& module) {
  const py::class_<Learner> learner_type(module, "Learner");
  bind_blend(module);
  bind_model(module);

  module.def(
      "fit_bag",
      [](const HeldDataset& held, const Learner& learner, std::size_t members, std::uint64_t seed,
         const Sampling& sampling, std::string_view voting, std::size_t first_member,
         bool keep_targets, std::size_t threads, const py::object& on_progress) {
        const BagOptions options{
            members, seed, sampling, to_enum<Voting>(voting, kVotings), first_member, keep_targets};
        return run(
            threads, [&](const auto& how) { return fit_bag(held.data, learner, options, how); },
            on_progress);
      },
      "data"_a, "learner"_a, "members"_a, "seed"_a, "sampling"_a = Sampling{}, "voting"_a = "soft",
      "first_member"_a = 0, "keep_targets"_a = false, "threads"_a = 0,
      "on_progress"_a = py::none());
  module.def(
      "fit_alone",
      [](const HeldDataset& held, const Learner& learner, std::uint64_t seed, std::size_t threads) {
        return run(threads,
                   [&](const auto& how) { return fit_alone(held.data, learner, seed, how); });
      },
      "data"_a, "learner"_a, "seed"_a, "threads"_a);
  module.def("join", [](const std::vector<Bag>& parts) { return join(parts); }, "parts"_a);
  module.def(
      "save",
      [](const std::vector<Bag>& outputs, const std::filesystem::path& path) {
        run(1, [&](const auto& /*how*/) { save_outputs(outputs, path); });
      },
      "outputs"_a, "path"_a);
  module.def(
      "load",
      [](const std::filesystem::path& path) {
        return run(1, [&](const auto& /*how*/) { return load_outputs(path); });
      },
      "path"_a);
}

}  // namespace bagblend::bindings
