#include "bagblend/explanation.hpp"

#include "convert.hpp"

namespace bagblend::bindings {

void bind_explanation(py::module_& module) {
  module.def(
      "shapley_values",
      [](const Bag& bag, const py::object& table, std::size_t threads) {
        const Features features = to_features(table);
        return to_numpy(
            run(threads, [&](const auto& how) { return shapley_values(bag, features, how); }));
      },
      "bag"_a, "features"_a, "threads"_a);
  module.def(
      "shapley_base_values", [](const Bag& bag) { return to_numpy(shapley_base_values(bag)); },
      "bag"_a);
}

}  // namespace bagblend::bindings
