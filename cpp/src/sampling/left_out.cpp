#include "sampling/left_out.hpp"

#include <algorithm>

namespace bagblend::detail {

LeftOutRows::LeftOutRows(const Sampler& sampler, std::size_t first_member, std::size_t members,
                         Job& job)
    : bits_(members, divide_up(sampler.population().rows, kRowsPerWord)) {
  const std::size_t rows = sampler.population().rows;
  const std::span<const double> weights = sampler.population().weights;
  Buffer<std::uint8_t> kept(kRowsPerWord * bits_.columns(), 0);
  // A row of weight zero was dropped, not left out.
  for (std::size_t row = 0; row < rows; ++row) kept[row] = weights.empty() || weights[row] > 0;
  // Bytes first: clearing a byte is a plain store, where a bit needs a load too.
  PerWorker<Buffer<std::uint8_t>> workspaces(job);
  const auto nanoseconds = static_cast<double>(members * (4 * sampler.typical_size() + rows)) / 8;
  job.for_each(members, nanoseconds, [&](std::size_t index, std::size_t worker) {
    std::uint8_t* const left_out = workspaces.get(worker, kept.size()).data();
    std::ranges::copy(kept, left_out);
    sampler.draw(first_member + index, [left_out](std::span<const std::uint32_t> drawn) {
      std::uint8_t* const flags = left_out;
#pragma GCC unroll 8
      for (const std::uint32_t row : drawn) flags[row] = 0;
    });
    BAGBLEND_KERNEL(pack_flags)(left_out, {bits_.row(index), bits_.columns()});
  });
}

std::size_t LeftOutRows::list(std::size_t index, std::size_t first_row, std::size_t end_row,
                              std::uint32_t* rows) const {
  const RowSets range = sets(first_row, end_row);
  return BAGBLEND_KERNEL(list_rows)({&range(index, 0), range.columns}, first_row, rows);
}

}  // namespace bagblend::detail
