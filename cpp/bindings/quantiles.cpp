#include "bagblend/quantiles.hpp"

#include "convert.hpp"

namespace bagblend::bindings {

void bind_quantiles(py::module_& module) {
  module.def("keeps_targets", &keeps_targets, "bag"_a);
  module.def(
      "predict_quantiles",
      [](const Bag& bag, const py::object& table, std::size_t threads,
         const std::vector<double>& quantiles) {
        const Features features = to_features(table);
        return to_numpy(run(threads, [&](const auto& how) {
          return predict_quantiles(bag, features, quantiles, how);
        }));
      },
      "bag"_a, "features"_a, "threads"_a, "quantiles"_a);
}

}  // namespace bagblend::bindings
