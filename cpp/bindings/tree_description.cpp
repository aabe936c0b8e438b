#include "bagblend/tree_description.hpp"

#include "bagblend/bag.hpp"
#include "bagblend/tree_paths.hpp"
#include "convert.hpp"

namespace bagblend::bindings {
namespace {

template <class Cell, class Item, class Field>
py::array_t<Cell> field_of(const std::vector<Item>& items, Field Item::* field) {
  std::vector<Cell> cells;
  cells.reserve(items.size());
  for (const Item& item : items) cells.push_back(static_cast<Cell>(item.*field));
  return to_numpy(std::move(cells));
}

// An array per field, since a Python object per node would cost more than growing the tree.
py::dict tree_arrays(const Bag& bag, std::size_t member) {
  const std::vector<TreeNode> nodes = describe_tree(bag.member(member));
  const std::vector<NodeStatistics> statistics = node_statistics(bag.member(member));
  Matrix<double> values(nodes.size(), std::max<std::size_t>(bag.classes(), 1));
  for (std::size_t node = nodes.size(); node-- > 0;) {
    double* const value = values.row(node);
    std::fill_n(value, values.columns(), 0.0);
    for (const auto& [output, amount] : nodes[node].outputs) value[output] = amount;
    if (nodes[node].left == 0) continue;
    for (const std::size_t child : {nodes[node].left, nodes[node].right}) {
      const double share = statistics[child].weight / statistics[node].weight;
      for (std::size_t at = 0; at < values.columns(); ++at) value[at] += share * values(child, at);
    }
  }
  using Index = py::ssize_t;
  return py::dict(
      "depth"_a = field_of<Index>(nodes, &TreeNode::depth),
      "left"_a = field_of<Index>(nodes, &TreeNode::left),
      "right"_a = field_of<Index>(nodes, &TreeNode::right),
      "column"_a = field_of<Index>(nodes, &TreeNode::column),
      "threshold"_a = field_of<double>(nodes, &TreeNode::threshold),
      "missing_goes_left"_a = field_of<std::uint8_t>(nodes, &TreeNode::missing_goes_left),
      "weight"_a = field_of<double>(statistics, &NodeStatistics::weight),
      "rows"_a = field_of<Index>(statistics, &NodeStatistics::rows),
      "variance"_a = field_of<double>(statistics, &NodeStatistics::variance),
      "value"_a = to_numpy(std::move(values)));
}

void bind_paths(py::module_& module) {
  module.def(
      "apply",
      [](const Bag& bag, const py::object& table, std::size_t threads) {
        const Features features = to_features(table);
        return to_numpy(
            run(threads, [&](const auto& how) { return bagblend::apply(bag, features, how); }));
      },
      "bag"_a, "features"_a, "threads"_a);
  module.def(
      "decision_paths",
      [](const Bag& bag, const Array<std::uint32_t>& leaves) {
        const std::span cells(leaves.data(), static_cast<std::size_t>(leaves.size()));
        auto paths = run(1, [&](const auto& /*how*/) { return decision_paths(bag, cells); });
        return py::make_tuple(to_numpy(std::move(paths.nodes)),
                              to_numpy(std::move(paths.row_starts)),
                              to_numpy(std::move(paths.member_starts)));
      },
      "bag"_a, "leaves"_a);
}

}  // namespace

void bind_tree_description(py::module_& module) {
  bind_paths(module);
  module.def("tree_arrays", tree_arrays, "bag"_a, "member"_a);
  py::class_<TreeNode>(module, "TreeNode")
      .def_readonly("depth", &TreeNode::depth)
      .def_readonly("left", &TreeNode::left)
      .def_readonly("right", &TreeNode::right)
      .def_readonly("column", &TreeNode::column)
      .def_readonly("threshold", &TreeNode::threshold)
      .def_readonly("missing_goes_left", &TreeNode::missing_goes_left)
      .def_readonly("outputs", &TreeNode::outputs)
      .def_readonly("encoding", &TreeNode::encoding);
  module.def(
      "describe_tree",
      [](const Bag& bag, std::size_t member) { return describe_tree(bag.member(member)); }, "bag"_a,
      "member"_a);
  module.def(
      "describe_encodings",
      [](const Bag& bag, std::size_t member) {
        std::vector<std::vector<float>> tables;
        for (Encoding& encoding : describe_encodings(bag.member(member))) {
          tables.push_back(std::move(encoding.values));
        }
        return tables;
      },
      "bag"_a, "member"_a);
  py::class_<NodeStatistics>(module, "NodeStatistics")
      .def_readonly("weight", &NodeStatistics::weight)
      .def_readonly("rows", &NodeStatistics::rows)
      .def_readonly("variance", &NodeStatistics::variance);
  module.def(
      "node_statistics",
      [](const Bag& bag, std::size_t member) { return node_statistics(bag.member(member)); },
      "bag"_a, "member"_a);
}

}  // namespace bagblend::bindings
