#include <pybind11/pybind11.h>

namespace bagblend::bindings {

void bind_runtime(pybind11::module_& module);
void bind_sampling(pybind11::module_& module);
void bind_dataset(pybind11::module_& module);
void bind_bag(pybind11::module_& module);
void bind_diagnostics(pybind11::module_& module);
void bind_reductions(pybind11::module_& module);
void bind_gram(pybind11::module_& module);
void bind_pocket(pybind11::module_& module);
void bind_stump(pybind11::module_& module);
void bind_tree_description(pybind11::module_& module);
void bind_explanation(pybind11::module_& module);
void bind_quantiles(pybind11::module_& module);
void bind_tree(pybind11::module_& module);
void bind_export(pybind11::module_& module);

}  // namespace bagblend::bindings

PYBIND11_MODULE(_core, module) {
  using namespace bagblend::bindings;
  bind_runtime(module);
  bind_sampling(module);
  bind_dataset(module);
  bind_bag(module);
  bind_diagnostics(module);
  bind_reductions(module);
  bind_gram(module);
  bind_pocket(module);
  bind_stump(module);
  bind_tree_description(module);
  bind_tree(module);
  bind_export(module);
  bind_explanation(module);
  bind_quantiles(module);
}
