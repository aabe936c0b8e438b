#include "bagblend/tree.hpp"

#include "convert.hpp"

namespace bagblend::bindings {

void bind_tree(py::module_& module) {
  module.def(
      "tree",
      [](std::string_view criterion, std::optional<std::int64_t> max_depth,
         RowLimit min_samples_split, RowLimit min_samples_leaf,
         ColumnLimit max_features) -> Learner {
        return Tree{criterion_named(criterion), max_depth, min_samples_split, min_samples_leaf,
                    std::move(max_features)};
      },
      py::kw_only(), "criterion"_a, "max_depth"_a, "min_samples_split"_a, "min_samples_leaf"_a,
      "max_features"_a);
}

}  // namespace bagblend::bindings
