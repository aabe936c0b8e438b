// Sends a node's rows to the two sides of its split.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/dispatch.hpp"
#include "tree/train/sample_rows.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// The spare rows of a partition outnumber the node's by this many.
inline constexpr std::size_t kPartitionSlack = 16;

struct SamplePartition {
  std::uint32_t left_size;
  // With repeats.
  std::uint32_t left_count;
  // As in GrownSplit.
  std::uint32_t low_row;
  std::uint32_t high_row;
  bool has_missing;
};

// Stable, so rows ascend in every node. `ranks` are the rows' in the split's column.
BAGBLEND_DECLARE_KERNELS(SamplePartition partition_sample(const SampleRows& sample,
                                                          const std::uint32_t* ranks,
                                                          const Candidate& split,
                                                          std::uint32_t missing_rank,
                                                          const SampleRows& spare);)

// The sum of `values` over the rows that go left, given their ranks.
template <class T>
T sum_on_left(const T* values, std::span<const std::uint32_t> ranks, const Candidate& split,
              std::uint32_t missing_rank) {
  T sum = 0;
  for (const std::uint32_t rank : ranks) {
    sum += *values++ * static_cast<T>(split.sends_left(rank, missing_rank));
  }
  return sum;
}

}  // namespace bagblend::detail
