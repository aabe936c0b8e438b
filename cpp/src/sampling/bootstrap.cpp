// Whole bags as arrays, for callers who want to hold them.
#include <algorithm>
#include <cstring>

#include "bagblend/sampling.hpp"
#include "runtime/errors.hpp"
#include "runtime/job.hpp"
#include "sampling/sampler.hpp"

namespace bagblend {
namespace {

using detail::Job;
using detail::Sampler;

// Calls fill(bag, its row of the result, job) for each bag.
template <class Fill>
Matrix<std::int32_t> tabulate(const Sampler& sampler, std::size_t bags, std::size_t width,
                              const Execution& execution, const Fill& fill) {
  detail::require(bags >= 1 && bags <= kMaxCount, "the number of bags must be from 1 to ",
                  kMaxCount, ", not ", bags, ".");
  Matrix<std::int32_t> table(bags, width);
  const std::size_t work = width + sampler.typical_size();
  // A huge page or two a task, so that threads do not wait on each other's page faults.
  const std::size_t block = detail::divide_up(std::size_t{1} << 21U, work);
  const double nanoseconds = static_cast<double>(bags) * (50 + 0.2 * static_cast<double>(work));
  Job job(execution);
  job.for_each_block(bags, block, nanoseconds, [&](std::size_t first, std::size_t count, auto) {
    for (std::size_t bag = first; bag < first + count; ++bag) fill(bag, table.row(bag), job);
  });
  return table;
}

}  // namespace

Matrix<std::int32_t> bootstrap_indices(std::size_t rows, std::size_t bags,
                                       const BootstrapOptions& options,
                                       const Execution& execution) {
  const Sampler sampler({.rows = rows}, {.size = options.size}, options.seed);
  const auto fill = [&](std::size_t bag, std::int32_t* indices, Job& job) {
    sampler.draw(bag, [&](std::span<const std::uint32_t> chunk) {
      if (chunk.size() == detail::kDrawChunk) job.checkpoint();
      // The C library's copy uses the widest vectors that the CPU has.
      std::memcpy(indices, chunk.data(), chunk.size_bytes());
      indices += chunk.size();
    });
  };
  return tabulate(sampler, bags, sampler.typical_size(), execution, fill);
}

Matrix<std::int32_t> bootstrap_counts(std::size_t rows, std::size_t bags,
                                      const BootstrapOptions& options, const Execution& execution) {
  const Sampler sampler({.rows = rows}, {.size = options.size}, options.seed);
  const auto fill = [&](std::size_t bag, std::int32_t* counts, Job& job) {
    std::fill_n(counts, rows, 0);
    sampler.draw(bag, [&](std::span<const std::uint32_t> chunk) {
      if (chunk.size() == detail::kDrawChunk) job.checkpoint();
      for (const std::uint32_t row : chunk) ++counts[row];
    });
  };
  return tabulate(sampler, bags, rows, execution, fill);
}

}  // namespace bagblend
