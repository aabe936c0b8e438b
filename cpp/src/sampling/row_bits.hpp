// Sets of rows held as bits: row r is bit r % 64 of word r / 64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "bagblend/matrix.hpp"
#include "runtime/dispatch.hpp"

namespace bagblend::detail {

inline constexpr std::size_t kRowsPerWord = 64;

// (members, words): a set for each member.
using RowSets = MatrixView<std::uint64_t>;

BAGBLEND_DECLARE_KERNELS(
    // Lists a set's rows, numbered from `first_row`, and returns how many there are. It may write
    // junk after them, but never past the place that the last would have in a full set.
    std::size_t list_rows(std::span<const std::uint64_t> words, std::size_t first_row,
                          std::uint32_t* rows);
    // The set of the rows whose flag is not zero. There are 64 flags a word.
    void pack_flags(const std::uint8_t* flags, std::span<std::uint64_t> words);
    // Turns up to 64 members' sets into a word for each of their rows, whose bit i is member i.
    void transpose_sets(const RowSets& sets, std::uint64_t* words);)

}  // namespace bagblend::detail
