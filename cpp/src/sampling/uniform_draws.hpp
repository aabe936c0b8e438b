// Exactly uniform integers in bulk.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/dispatch.hpp"
#include "runtime/random.hpp"

namespace bagblend::detail {

// Eight xoshiro256++ generators side by side, whatever the vector width. Each 64-bit output makes
// two draws.
struct DrawStream {
  static constexpr std::size_t kGenerators = 8;
  static constexpr std::size_t kStep = 2 * kGenerators;

  explicit DrawStream(std::uint64_t key) : spare(key) {
    for (auto& word : words) {
      for (auto& lane : word) lane = spare.next();
    }
  }

  std::array<std::array<std::uint64_t, kGenerators>, 4> words;
  // Replaces the rare draws that would bias the result.
  Random spare;
};

// Writes `count` draws from [0, bound), rounded up to a multiple of DrawStream::kStep.
BAGBLEND_DECLARE_KERNELS(void draw_below(DrawStream& stream, std::uint32_t bound, std::size_t count,
                                         std::uint32_t* draws);)

}  // namespace bagblend::detail
