// Routing each member's out-of-bag rows, in memory that does not grow with the members.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "bag/state.hpp"
#include "sampling/left_out.hpp"

namespace bagblend::detail {

// No run of this many rows, counted from row 0, is split between blocks.
inline constexpr std::size_t kOutOfBagRun = kRowsPerWord;

// Some of the rows that one member left out, and the leaves that they reach.
struct OutOfBagBlock {
  std::size_t member;
  std::span<const std::uint32_t> rows;
  std::span<const std::uint32_t> leaves;
};

// Consecutive members of a bag, and the training rows that they left out.
struct OutOfBagBatch {
  const Features& features;
  bool has_missing;
  ModelShape shape;
  std::size_t first_member;
  std::span<const MemberPtr> members;
  LeftOutRows left_out;
  Job& job;

  // Calls body(router, first_row, rows) for blocks that cover the rows, on many threads.
  void for_each_block(FunctionRef<void(const Router&, std::size_t, std::size_t)> body) const;
  // Visits every (member, left-out row) pair once. Visits run on many threads, but those that
  // involve a given row come one after another, in the order of the members.
  void sweep(FunctionRef<void(const OutOfBagBlock&)> visit) const;
};

// The most members in a batch.
std::size_t out_of_bag_batch(const Features& training_features);

// Checks the features, then visits the bag's batches in order.
void for_each_out_of_bag_batch(const BagState& state, const Features& training_features, Job& job,
                               FunctionRef<void(const OutOfBagBatch&)> visit);

}  // namespace bagblend::detail
