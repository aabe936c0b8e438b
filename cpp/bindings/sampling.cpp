#include "bagblend/sampling.hpp"

#include "convert.hpp"
#include "storage/payload.hpp"

namespace bagblend::bindings {
namespace {

constexpr std::array<std::string_view, 4> kSchemes{"uniform", "stratified", "balanced", "blocks"};

using Size = std::optional<std::size_t>;
using Codes = std::optional<Array<std::int32_t>>;

Sampling make_sampling(Size size, std::optional<double> fraction, bool with_replacement,
                       Size columns, bool columns_with_replacement, std::string_view scheme,
                       std::size_t block_length) {
  return {size,
          fraction,
          with_replacement,
          columns,
          columns_with_replacement,
          to_enum<Scheme>(scheme, kSchemes),
          block_length};
}

std::string_view scheme_name(const Sampling& sampling) {
  return kSchemes[static_cast<std::size_t>(sampling.scheme)];
}

template <class T>
py::object array_or_none(std::span<const T> values) {
  return values.empty() ? py::object(py::none()) : to_numpy(to_vector(values));
}

void bind_options(py::module_& module) {
  py::class_<Sampling>(module, "Sampling")
      .def(py::init(&make_sampling), "size"_a = py::none(), "fraction"_a = py::none(),
           "with_replacement"_a = true, "columns"_a = py::none(),
           "columns_with_replacement"_a = false, "scheme"_a = "uniform", "block_length"_a = 0)
      .def_readonly("size", &Sampling::size)
      .def_readonly("fraction", &Sampling::fraction)
      .def_readonly("with_replacement", &Sampling::with_replacement)
      .def_readonly("columns", &Sampling::columns)
      .def_readonly("columns_with_replacement", &Sampling::columns_with_replacement)
      .def_property_readonly("scheme", scheme_name)
      .def_readonly("block_length", &Sampling::block_length)
      .def("__eq__", &Sampling::operator==, py::is_operator())
      .def("__reduce__", [](const Sampling& self) {
        return py::make_tuple(
            py::type::of<Sampling>(),
            py::make_tuple(self.size, self.fraction, self.with_replacement, self.columns,
                           self.columns_with_replacement, scheme_name(self), self.block_length));
      });
}

void bind_plan(py::module_& module) {
  using Plan = SamplingPlan;
  const auto make = [](std::size_t rows, std::size_t columns, const Sampling& sampling,
                       std::uint64_t seed, const std::optional<Array<double>>& weights,
                       const Codes& strata, const Codes& groups) {
    return Plan({rows, columns, to_span(weights), to_span(strata), to_span(groups)}, sampling,
                seed);
  };
  py::class_<Plan>(module, "SamplingPlan")
      .def(py::init(make), "n_rows"_a, "n_columns"_a, "sampling"_a, "seed"_a,
           "weights"_a = py::none(), "strata"_a = py::none(), "groups"_a = py::none())
      .def_property_readonly("seed", &Plan::seed)
      .def_property_readonly("sampling", &Plan::sampling)
      .def_property_readonly("n_rows", [](const Plan& self) { return self.population().rows; })
      .def_property_readonly("n_columns",
                             [](const Plan& self) { return self.population().columns; })
      .def_property_readonly(
          "weights", [](const Plan& self) { return array_or_none(self.population().weights); })
      .def_property_readonly(
          "groups", [](const Plan& self) { return array_or_none(self.population().groups); })
      .def_property_readonly("passes_weights_on", &Plan::passes_weights_on)
      .def("rows", [](const Plan& self, std::size_t member) { return to_numpy(self.rows(member)); })
      .def("columns",
           [](const Plan& self, std::size_t member) { return to_numpy(self.columns(member)); })
      .def("member_seed", &Plan::member_seed)
      .def("__eq__", &Plan::operator==, py::is_operator())
      .def(py::init([](const py::bytes& bytes) {
        detail::ByteReader reader{std::string_view(bytes)};
        return detail::read_plan(reader);
      }))
      .def("__reduce__", [](const Plan& self) {
        detail::ByteWriter writer;
        detail::write_plan(writer, self);
        return py::make_tuple(py::type::of<Plan>(), py::make_tuple(py::bytes(writer.take())));
      });
}

}  // namespace

void bind_sampling(py::module_& module) {
  bind_options(module);
  bind_plan(module);
  for (const auto& [name, kernel] : {std::pair{"bootstrap_indices", &bootstrap_indices},
                                     std::pair{"bootstrap_counts", &bootstrap_counts}}) {
    module.def(
        name,
        [draw = kernel](std::size_t rows, std::size_t bags, Size size, std::uint64_t seed,
                        std::size_t threads) {
          return to_numpy(run(threads, [&](const Execution& execution) {
            return draw(rows, bags, {size, seed}, execution);
          }));
        },
        "rows"_a, "bags"_a, "size"_a, "seed"_a, "threads"_a);
  }
}

}  // namespace bagblend::bindings
