#include "bagblend/tree_description.hpp"

#include "bagblend/bag.hpp"
#include "convert.hpp"

namespace bagblend::bindings {

void bind_tree_description(py::module_& module) {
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
