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

// No run of this many rows, counted from row 0, is split between blocks.
inline constexpr std::size_t kOutOfBagRun = 64;

// How many members a sweep takes at a time.
std::size_t out_of_bag_batch(std::size_t rows);

// Visits every (member, left-out row) pair once. Visits run on many threads, but those that
// involve a given row come one after another, in the order of the members. `end_batch` runs alone,
// and is told how many members the batch had.
void sweep_out_of_bag(
    const BagState& state, const Features& training_features, Job& job,
    FunctionRef<void(const OutOfBagBlock&)> visit,
    FunctionRef<void(std::size_t)> end_batch = [](std::size_t /*members*/) {});

}  // namespace bagblend::detail
