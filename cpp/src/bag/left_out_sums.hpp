// The kernels of out-of-bag estimates: sums over the (member, row) pairs that bits pick.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"

namespace bagblend::detail {

// Up to 64 rows, as bits: those that a member left out and that reach its first and its second
// leaf.
struct LeafRows {
  std::uint64_t first;
  std::uint64_t second;
};

// What the two leaves add to one output.
struct LeafAmounts {
  double first;
  double second;
};

BAGBLEND_DECLARE_KERNELS(
    // Divides the `left_out` rows by leaf, and writes the result for every 64 rows `stride` apart.
    void divide_rows(std::span<const std::uint32_t> leaves, std::uint32_t first_leaf,
                     const std::uint64_t* left_out, LeafRows* divided, std::size_t stride);
    // Adds each member's amounts to its rows' 64 sums. Rows are the lanes, so members add in order.
    void add_amounts(std::span<const LeafRows> members, const LeafAmounts* amounts, double* sums);
    // Adds 1 to the class of each vote whose bit is set.
    void count_votes(std::span<const std::int32_t> votes, std::uint64_t voters,
                     std::span<double> sums);)

}  // namespace bagblend::detail
