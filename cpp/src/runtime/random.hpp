// Our own generator and distributions: the standard library's differ between platforms.
// Changing anything here changes every model fitted from a given seed.
#pragma once

#include <cstdint>

namespace bagblend::detail {

inline constexpr std::uint64_t kGoldenStep = 0x9E3779B97F4A7C15ULL;

// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBULL;
  return bits ^ (bits >> 31U);
}

// A key for one of the streams under `key`. Mixing before the index is added keeps neighbouring
// keys from sharing streams.
constexpr std::uint64_t derive(std::uint64_t key, std::uint64_t index) {
  return mix(mix(key + kGoldenStep) + index * kGoldenStep);
}

// SplitMix64.
class Random {
 public:
  explicit constexpr Random(std::uint64_t key) : state_(key) {}

  constexpr std::uint64_t next() { return mix(state_ += kGoldenStep); }

  // Exactly uniform on [0, bound), by Lemire's multiply and reject.
  constexpr std::uint32_t below(std::uint32_t bound) {
    while (true) {
      const std::uint64_t product = (next() >> 32U) * bound;
      const auto low = static_cast<std::uint32_t>(product);
      if (low >= bound || low >= (0U - bound) % bound) {
        return static_cast<std::uint32_t>(product >> 32U);
      }
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace bagblend::detail
