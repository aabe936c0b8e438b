// Sends a node's samples to the two sides of its split.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"
#include "tree/train/samples.hpp"
#include "tree/train/splits/choice.hpp"

namespace bagblend::detail {

// The spare samples of a partition outnumber the node's by this many.
inline constexpr std::size_t kPartitionSlack = 16;

struct Parting {
  std::uint32_t left_size;
  // With repeats.
  std::uint32_t left_count;
  // As in Fork.
  std::uint32_t low_row;
  std::uint32_t high_row;
  bool has_missing;
};

// Stable, so rows ascend in every node. `ranks` are the samples' in the split's column.
BAGBLEND_DECLARE_KERNELS(Parting partition_samples(const Samples& samples,
                                                   const std::uint32_t* ranks,
                                                   const Candidate& split,
                                                   std::uint32_t missing_rank,
                                                   const Samples& spare);)

}  // namespace bagblend::detail
