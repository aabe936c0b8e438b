// Routing each member's out-of-bag rows, in memory that does not grow with the members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bag/state.hpp"
#include "sampling/left_out.hpp"

namespace bagblend::detail {

// No run of this many rows, counted from row 0, is split between blocks.
inline constexpr std::size_t kOutOfBagRun = kRowsPerWord;

// Some of the rows that one member left out, and the leaves that they reach.
struct OutOfBagBlock {
  std::size_t member;
  const Leaves& leaves;
  std::span<const std::uint32_t> rows;
  std::span<const std::uint32_t> reached;
};

// The most members in a batch.
std::size_t out_of_bag_batch(const Features& training_features);

// Checks the features, then visits every (member, left-out row) pair once. Visits run on many
// threads, but those that involve a given row come one after another, in the order of the members.
// `end_batch` follows each batch of members, and gets their number.
void sweep_out_of_bag(
    const BagState& state, const Features& training_features, Job& job,
    FunctionRef<void(const OutOfBagBlock&)> visit,
    FunctionRef<void(std::size_t)> end_batch = [](std::size_t) {});

}  // namespace bagblend::detail
