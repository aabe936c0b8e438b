// Single passes over the features, at the speed of memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"
#include "runtime/job.hpp"

namespace bagblend::detail {

struct NonFinite {
  bool missing = false;
  bool infinite = false;
};

BAGBLEND_DECLARE_KERNELS(NonFinite find_non_finite(const Features& block);
                         // A sum of hashes of (row, column, value), so blocks add up in any order.
                         std::uint64_t hash_values(const Features& block, std::size_t first_row);)

// Calls scan(block, first_row) on blocks that cover the features.
template <class Scan>
void scan_in_blocks(const Features& features, Job& job, const Scan& scan) {
  const std::size_t block = std::max<std::size_t>(256, (1U << 18U) / features.columns());
  const double nanoseconds = 0.15 * static_cast<double>(features.rows() * features.columns());
  job.for_each_block(features.rows(), block, nanoseconds,
                     [&](std::size_t first, std::size_t count, std::size_t /*worker*/) {
                       scan(features.slice(first, count), first);
                     });
}

}  // namespace bagblend::detail
