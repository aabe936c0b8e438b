// Sorts 32-bit keys that each carry a 32-bit index.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/job.hpp"

namespace bagblend::detail {

using Keyed = std::uint64_t;

constexpr Keyed keyed(std::uint32_t key, std::uint32_t index) { return Keyed{key} << 32U | index; }
constexpr std::uint32_t key_of(Keyed item) { return static_cast<std::uint32_t>(item >> 32U); }
constexpr std::uint32_t index_of(Keyed item) { return static_cast<std::uint32_t>(item); }

// The indices must ascend, and still do among equal keys afterwards. `spare` has room for as many
// items; the result lies in one or the other.
std::span<Keyed> radix_sort(std::span<Keyed> items, Keyed* spare, Job& job);

}  // namespace bagblend::detail
