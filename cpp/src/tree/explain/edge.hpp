// The arithmetic of Shapley values along one edge of a tree, with rows as the SIMD lanes.
//
// For a column, c is the product of the weight shares of its edges so far on the path, and h is 1
// for a row that has passed all their tests, else 0. The column's factor is f = h t + c (1 - t). A
// leaf of value v gives the column v ∫ (h - c) / f × Π f dt, over all the columns' factors.
//
// The product is carried down the tree at each quadrature point t. The sum of v × product is
// carried up, and each edge credits its column with that sum times its change in (h - c) / f. Over
// a path those changes add up to the last value, which is the one that the leaf needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"
#include "tree/explain/quadrature.hpp"
#include "tree/model/split.hpp"

namespace bagblend::detail {

// Blocks are padded to a multiple of this, the most doubles in a vector.
inline constexpr std::size_t kEdgeRows = 8;

struct Edge {
  const Quadrature* rule;
  std::size_t rows;
  // The child's share of the parent's weight.
  double share;
  // c above and below the edge.
  double cover_above;
  double cover;
  // h above and below the edge, per row, as all bits or none.
  const std::int64_t* passed_above;
  std::int64_t* passed;
  // Room for four numbers per point, which descend() fills and ascend() reads.
  double* factors;
};

// Products and sums hold a number per row and point, in an order of the kernels' own.
BAGBLEND_DECLARE_KERNELS(
    // Sets edge.passed, given each row's value for the split's condition.
    void test_rows(const Edge& edge, const Condition& condition, bool left, const double* values);
    void descend(const Edge& edge, const double* product_above, double* product);
    // With scale × below as the sum under the edge: adds each row's credit, and adds the sum to
    // `above`, or writes it there if `is_first`.
    void ascend(const Edge& edge, const double* below, double scale, bool is_first, double* above,
                double* credits);)

}  // namespace bagblend::detail
