#include "sampling/left_out.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace bagblend::detail {
namespace {

// Gathers 64 bytes, each 0 or 1, into a word.
std::uint64_t pack(const std::uint8_t* flags) {
  std::uint64_t bits = 0;
  for (std::size_t part = 0; part < 8; ++part) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, flags + 8 * part, sizeof eight);
    bits |= (eight * 0x0102040810204080ULL >> 56U) << (8 * part);
  }
  return bits;
}

}  // namespace

LeftOutRows::LeftOutRows(const Sampler& sampler, std::size_t first_member, std::size_t members,
                         Job& job)
    : bits_(members, divide_up(sampler.population().rows, 64)) {
  const std::size_t rows = sampler.population().rows;
  const std::span<const double> weights = sampler.population().weights;
  // Bytes first: clearing a byte is a plain store, where a bit needs a load too.
  PerWorker<Buffer<std::uint8_t>> workspaces(job);
  const auto nanoseconds = static_cast<double>(members * (4 * sampler.typical_size() + rows)) / 8;
  job.for_each(members, nanoseconds, [&](std::size_t index, std::size_t worker) {
    std::uint8_t* const left_out = workspaces.get(worker, 64 * bits_.columns(), 0).data();
    std::fill_n(left_out, rows, 1);
    // A row of weight zero was dropped, not left out.
    for (std::size_t row = 0; row < weights.size(); ++row) left_out[row] = weights[row] > 0 ? 1 : 0;
    sampler.draw(first_member + index, [left_out](std::span<const std::uint32_t> drawn) {
      std::uint8_t* const flags = left_out;
      for (const std::uint32_t row : drawn) flags[row] = 0;
    });
    for (std::size_t word = 0; word < bits_.columns(); ++word) {
      bits_.row(index)[word] = pack(left_out + 64 * word);
    }
  });
}

std::size_t LeftOutRows::list(std::size_t index, std::size_t first_row, std::size_t end_row,
                              std::uint32_t* rows) const {
  std::size_t count = 0;
  for (std::size_t base = first_row; base < end_row; base += 64) {
    for (std::uint64_t bits = bits_(index, base / 64); bits != 0; bits &= bits - 1) {
      rows[count++] = static_cast<std::uint32_t>(base + std::countr_zero(bits));
    }
  }
  return count;
}

}  // namespace bagblend::detail
