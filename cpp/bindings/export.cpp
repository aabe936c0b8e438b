// A bag's plain members as flat arrays, for writing it in other formats.
#include "bag/blend_formula.hpp"
#include "bag/state.hpp"
#include "convert.hpp"
#include "tree/serve/forest.hpp"

namespace bagblend::bindings {
namespace {

// (weight, leaves by outputs): what each leaf of a member adds to the blend's sums.
py::tuple leaf_amounts(const Bag& bag, const detail::BlendFormula& formula, std::size_t member) {
  const detail::Leaves& leaves = bag.member(member).leaves();
  const double weight = formula.weight(member);
  Matrix<double> amounts(leaves.size(), bag.state().shape.outputs());
  for (std::uint32_t leaf = 0; leaf < leaves.size(); ++leaf) {
    double* const row = amounts.row(leaf);
    std::fill_n(row, amounts.columns(), 0.0);
    leaves.emit(leaf, formula.signal(),
                [&](std::size_t output, double amount) { row[output] = weight * amount; });
  }
  return py::make_tuple(weight, to_numpy(std::move(amounts)));
}

// A bag with its formula, which takes a pass over the members to make.
struct BlendTerms {
  explicit BlendTerms(const Bag& its_bag)
      : bag(its_bag), formula(bag.blend(), bag.state().shape, bag.size()) {}

  Bag bag;
  detail::BlendFormula formula;
};

// A child is the number of a split, or -1 less the number of a leaf.
py::dict tree_splits(const Bag& bag, std::size_t member) {
  const detail::Forest* forest = bag.state().ensemble->forest();
  if (forest == nullptr || member >= bag.size()) throw py::index_error("no such tree");
  const detail::TreeMember& tree = forest->tree(member);
  const auto child = [](std::uint32_t link) -> std::int64_t {
    return detail::is_leaf(link) ? -1 - std::int64_t{detail::leaf_of(link)} : link;
  };
  std::vector<std::int64_t> columns;
  std::vector<std::int64_t> encodings;
  std::vector<std::int64_t> missing_goes_left;
  std::vector<std::int64_t> left;
  std::vector<std::int64_t> right;
  std::vector<double> thresholds;
  for (const detail::Split& split : tree.splits()) {
    columns.push_back(split.column());
    encodings.push_back(split.condition.encoding);
    missing_goes_left.push_back(split.condition.missing_goes_left ? 1 : 0);
    left.push_back(child(split.left));
    right.push_back(child(split.right));
    thresholds.push_back(split.condition.threshold);
  }
  return py::dict("column"_a = to_numpy(std::move(columns)),
                  "encoding"_a = to_numpy(std::move(encodings)),
                  "threshold"_a = to_numpy(std::move(thresholds)),
                  "missing_goes_left"_a = to_numpy(std::move(missing_goes_left)),
                  "left"_a = to_numpy(std::move(left)), "right"_a = to_numpy(std::move(right)));
}

}  // namespace

void bind_export(py::module_& module) {
  py::class_<BlendTerms>(module, "BlendTerms")
      .def(py::init<const Bag&>(), "bag"_a)
      .def(
          "leaf_amounts",
          [](const BlendTerms& self, std::size_t member) {
            return leaf_amounts(self.bag, self.formula, member);
          },
          "member"_a);
  module.def("tree_splits", tree_splits, "bag"_a, "member"_a);
}

}  // namespace bagblend::bindings
