#include "bagblend/pocket.hpp"

#include "bagblend/bag.hpp"
#include "convert.hpp"

namespace bagblend::bindings {

void bind_pocket(py::module_& module) {
  module.def(
      "pocket",
      [](std::size_t max_updates, bool standardize, bool fit_intercept) -> Learner {
        return Pocket{max_updates, standardize, fit_intercept};
      },
      py::kw_only(), "max_updates"_a, "standardize"_a, "fit_intercept"_a);
  module.def(
      "describe_pocket",
      [](const Bag& bag, std::size_t member) {
        PocketDescription description = describe_pocket(bag.member(member));
        return py::make_tuple(to_numpy(std::move(description.coefficients)),
                              to_numpy(std::move(description.intercepts)));
      },
      "bag"_a, "member"_a);
  module.def(
      "pocket_margins",
      [](const Bag& bag, std::size_t member, const py::array& array, std::size_t threads) {
        const Features features = to_features(array);
        return to_numpy(run(threads, [&](const Execution& execution) {
          return pocket_margins(bag.member(member), features, execution);
        }));
      },
      "bag"_a, "member"_a, "features"_a, "threads"_a);
}

}  // namespace bagblend::bindings
