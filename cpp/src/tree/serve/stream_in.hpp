#pragma once

#include <cstddef>
#include <span>

namespace bagblend::detail {

// Brings a tree into cache if `rows` will touch most of it: memory is far faster read in order than
// at random. These are loads because processors drop prefetches that come in a burst.
inline void stream_in(std::span<const std::byte> tree, std::size_t rows) {
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kLinesPerRow = 8;
  if (rows * kLinesPerRow * kLineBytes < tree.size()) return;
  const volatile std::byte* bytes = tree.data();
  for (std::size_t at = 0; at < tree.size(); at += kLineBytes) {
    [[maybe_unused]] const std::byte touched = bytes[at];
  }
}

}  // namespace bagblend::detail
