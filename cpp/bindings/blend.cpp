#include "blend.hpp"

#include "bag/blend_sums.hpp"

namespace bagblend::bindings {
namespace {

using detail::BlendSums;
using Floats = std::optional<Array<double>>;

constexpr std::array<std::string_view, 3> kLinks{"average", "sum", "softmax"};

Blend make_blend(std::string_view voting, std::string_view link, const Floats& weights,
                 const Floats& intercept, double floor) {
  return {to_enum<Voting>(voting, kVotings), to_enum<Link>(link, kLinks),
          to_vector(to_span(weights)), to_vector(to_span(intercept)), floor};
}

// Turns (rows, outputs) weighted sums into estimates, under the sum or the softmax link.
py::array apply_link(const Blend& blend, const Array<double>& array) {
  const auto sums = to_view<double>(array);
  const detail::ModelShape shape{.classes = blend.link == Link::softmax ? sums.columns : 0};
  if (shape.outputs() != sums.columns) throw py::value_error("expected one sum per output");
  detail::check_blend(blend, shape, blend.weights.size());
  const detail::BlendFormula formula(blend, shape, blend.weights.size());
  Matrix<double> estimates(sums.rows, sums.columns);
  const std::span cells(estimates.row(0), sums.rows * sums.columns);
  std::ranges::copy(to_span(array), cells.begin());
  formula.sums_to_scores(cells);
  formula.scores_to_probabilities(cells);
  return to_numpy(std::move(estimates));
}

// Adds each member along axis 1 of `block`.
void add_members(BlendSums& sums, std::size_t first_member, const py::array_t<double>& block,
                 const std::optional<Array<std::uint32_t>>& rows) {
  const auto listed = to_span(rows);
  if (rows && listed.empty()) return;
  if (rows && std::ranges::max(listed) >= sums.rows()) throw py::index_error("no such row");
  if (block.ndim() < 2) throw py::value_error("expected an axis of rows and one of members");
  if (block.size() == 0) return;
  // Only views that the core cannot read are copied.
  const bool is_readable =
      std::all_of(block.strides(), block.strides() + block.ndim(), [](py::ssize_t bytes) {
        return bytes >= 0 && bytes % static_cast<py::ssize_t>(sizeof(double)) == 0;
      });
  const py::object readable = is_readable ? py::object(block) : block.attr("copy")();
  const py::object shaped = readable.attr("reshape")(block.shape(0), block.shape(1), -1);
  for (const py::handle member : shaped.attr("swapaxes")(0, 1)) {
    const auto view = to_view<double>(py::reinterpret_borrow<py::array>(member));
    const py::gil_scoped_release released;
    sums.add_outputs(first_member++, view, listed);
  }
}

}  // namespace

void bind_blend(py::module_& module) {
  py::class_<Blend>(module, "Blend")
      .def(py::init(&make_blend), "voting"_a = "soft", "link"_a = "average",
           "weights"_a = py::none(), "intercept"_a = py::none(), "floor"_a = kProbabilityFloor)
      .def_property_readonly(
          "voting", [](const Blend& self) { return kVotings[static_cast<int>(self.voting)]; })
      .def_property_readonly("link",
                             [](const Blend& self) { return kLinks[static_cast<int>(self.link)]; })
      .def_property_readonly("weights", [](const Blend& self) { return to_numpy(self.weights); })
      .def_property_readonly("intercept",
                             [](const Blend& self) { return to_numpy(self.intercept); })
      .def_readonly("floor", &Blend::floor)
      .def("apply_link", apply_link, "sums"_a)
      .def("__reduce__", [](const py::object& self) {
        return py::make_tuple(
            py::type::of<Blend>(),
            py::make_tuple(self.attr("voting"), self.attr("link"), self.attr("weights"),
                           self.attr("intercept"), self.attr("floor")));
      });

  py::class_<BlendSums>(module, "BlendSums")
      .def(py::init<const Blend&, std::size_t, std::size_t, std::size_t, bool>(), "blend"_a,
           "n_members"_a, "n_rows"_a, "n_outputs"_a, "classify"_a)
      .def("add", add_members, "first_member"_a, "outputs"_a, "rows"_a = py::none())
      .def("keep_squares", [](BlendSums& self) { self.keep_squares(); })
      .def("deviations", [](const BlendSums& self) { return to_numpy(self.deviations()); })
      .def("scores", [](const BlendSums& self) { return to_numpy(self.scores()); })
      .def("probabilities", [](const BlendSums& self) { return to_numpy(self.probabilities()); })
      .def("means", [](const BlendSums& self) { return to_numpy(self.means()); });
}

}  // namespace bagblend::bindings
