// Routing each member's out-of-bag rows, in memory that does not grow with the members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/state.hpp"

namespace bagblend::detail {

// Some of the rows that one member left out, and the leaves that they reach.
struct OutOfBagBlock {
  std::size_t member;
  std::span<const std::uint32_t> rows;
  std::span<const std::uint32_t> leaves;
};

// Visits every (member, left-out row) pair once. Visits run on many threads, but those that
// involve a given row come one after another, in the order of the members.
void sweep_out_of_bag(const BagState& state, const Features& training_features, Job& job,
                      FunctionRef<void(const OutOfBagBlock&)> visit);

}  // namespace bagblend::detail
