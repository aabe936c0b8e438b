#include "bagblend/tree.hpp"

#include "convert.hpp"

namespace bagblend::bindings {

void bind_tree(py::module_& module) {
  module.def(
      "tree",
      [](std::string_view criterion, std::optional<std::int64_t> max_depth,
         RowLimit min_samples_split, RowLimit min_samples_leaf, ColumnLimit max_features,
         bool random_thresholds, ClassWeights class_weight,
         std::optional<std::int64_t> max_leaf_nodes, double min_impurity_decrease,
         double min_weight_fraction_leaf, double ccp_alpha, std::vector<int> monotonic_cst,
         bool count_repeats) -> Learner {
        return Tree{criterion_named(criterion),
                    max_depth,
                    min_samples_split,
                    min_samples_leaf,
                    std::move(max_features),
                    random_thresholds ? Splitter::random : Splitter::best,
                    std::move(class_weight),
                    max_leaf_nodes,
                    min_impurity_decrease,
                    min_weight_fraction_leaf,
                    ccp_alpha,
                    std::move(monotonic_cst),
                    count_repeats};
      },
      py::kw_only(), "criterion"_a, "max_depth"_a = py::none(), "min_samples_split"_a = 2,
      "min_samples_leaf"_a = 1, "max_features"_a = py::none(), "random_thresholds"_a = false,
      "class_weight"_a = py::none(), "max_leaf_nodes"_a = py::none(),
      "min_impurity_decrease"_a = 0.0, "min_weight_fraction_leaf"_a = 0.0, "ccp_alpha"_a = 0.0,
      "monotonic_cst"_a = std::vector<int>(), "count_repeats"_a = true);
}

}  // namespace bagblend::bindings
