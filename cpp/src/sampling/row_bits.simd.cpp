#include "sampling/row_bits.hpp"

#include <algorithm>
#include <bit>

#include "runtime/lanes.simd.hpp"
#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN

std::size_t list_rows(std::span<const std::uint64_t> words, std::size_t first_row,
                      std::uint32_t* rows) {
  std::size_t count = 0;
  for (std::size_t word = 0; word < words.size(); ++word) {
    std::uint64_t bits = words[word];
    const auto first = static_cast<std::uint32_t>(first_row + word * kRowsPerWord);
#if BAGBLEND_VECTOR_BYTES >= 32
    if (bits != 0 && word + 1 < words.size()) {
      constexpr std::size_t kWidth = kLanes<std::uint32_t>;
      Vec<std::uint32_t> lanes;
      for (std::uint32_t lane = 0; lane < kWidth; ++lane) lanes[lane] = lane;
      for (std::uint32_t at = 0; at < kRowsPerWord; at += kWidth) {
        const Selection<std::uint32_t> chosen(bits >> at & ((1U << kWidth) - 1));
        chosen.pack(rows + count, lanes + (first + at));
        count += chosen.size();
      }
      continue;
    }
#endif
    for (; bits != 0; bits &= bits - 1) rows[count++] = first + std::countr_zero(bits);
  }
  return count;
}

void pack_flags(const std::uint8_t* flags, std::span<std::uint64_t> words) {
  for (std::uint64_t& word : words) {
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < kRowsPerWord; at += kVectorBytes, flags += kVectorBytes) {
      bits |= mask_bits(load(flags) != 0) << at;
    }
    word = bits;
  }
}

// Transposes a square of bits in each lane: swaps its off-diagonal quarters, then theirs, and so
// on.
void transpose_sets(const RowSets& sets, std::uint64_t* words) {
  constexpr std::size_t kWidth = kLanes<std::uint64_t>;
  for (std::size_t first = 0; first < sets.columns; first += kWidth) {
    const std::size_t squares = std::min(kWidth, sets.columns - first);
    Vec<std::uint64_t> lines[kRowsPerWord]{};
    for (std::size_t line = 0; line < sets.rows; ++line) {
      for (std::size_t lane = 0; lane < squares; ++lane)
        lines[line][lane] = sets(line, first + lane);
    }
    std::uint64_t low_halves = 0xFFFFFFFFU;
    for (std::size_t half = kRowsPerWord / 2; half > 0;
         half /= 2, low_halves ^= low_halves << half) {
      for (std::size_t line = 0; line < kRowsPerWord; line = (line + half + 1) & ~half) {
        const auto moved = ((lines[line] >> half) ^ lines[line + half]) & low_halves;
        lines[line] ^= moved << half;
        lines[line + half] ^= moved;
      }
    }
    for (std::size_t lane = 0; lane < squares; ++lane) {
      for (const auto& line : lines) *words++ = line[lane];
    }
  }
}

BAGBLEND_SIMD_END
