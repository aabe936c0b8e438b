#include "bagblend/stump.hpp"

#include <string>

#include "convert.hpp"

namespace bagblend::bindings {

void bind_stump(py::module_& module) {
  module.def(
      "stump",
      [](const std::string& criterion) -> Learner {
        return Stump{.criterion = criterion_named(criterion)};
      },
      py::kw_only(), "criterion"_a);
}

}  // namespace bagblend::bindings
