#include "sampling/uniform_draws.hpp"

#include <bit>

#include "runtime/simd.hpp"

BAGBLEND_SIMD_BEGIN
namespace {

using Words = Vec<std::uint64_t>;
using Halves = Vec<std::uint32_t>;

Words rotate_left(Words bits, unsigned places) {
  return (bits << places) | (bits >> (64 - places));
}

struct Generators {
  Words a, b, c, d;

  Words next() {
    const Words output = rotate_left(a + d, 23) + a;
    const Words shifted = b << 17U;
    c ^= a;
    d ^= b;
    b ^= c;
    a ^= d;
    c ^= shifted;
    d = rotate_left(d, 45);
    return output;
  }
};

}  // namespace

void draw_below(DrawStream& stream, std::uint32_t bound, std::size_t count, std::uint32_t* draws) {
  constexpr std::size_t kWidth = kLanes<std::uint64_t>;
  constexpr std::size_t kParts = DrawStream::kGenerators / kWidth;
  auto& [a, b, c, d] = stream.words;
  Generators generators[kParts];
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t at = part * kWidth;
    generators[part] = {load(&a[at]), load(&b[at]), load(&c[at]), load(&d[at])};
  }

  const Words bounds = broadcast<std::uint64_t>(bound);
  const Words low_half = broadcast<std::uint64_t>(0xFFFFFFFFU);
  const Halves biased_below = broadcast<std::uint32_t>((0U - bound) % bound);
  for (const std::uint32_t* end = draws + count; draws < end;) {
#pragma GCC unroll 4
    for (auto& generator : generators) {
      // The high half of random × bound is the draw; the low half says whether to reject it.
      const Words random = generator.next();
      const Words even = multiply_low_halves(random, bounds);
      const Words odd = multiply_low_halves(random >> 32U, bounds);
      store(draws, (even >> 32U) | (odd & ~low_half));
      const auto remainders = reinterpret<Halves>((even & low_half) | (odd << 32U));
      for (auto rejected = mask_bits(remainders < biased_below); rejected != 0;
           rejected &= rejected - 1) [[unlikely]] {
        draws[std::countr_zero(rejected)] = stream.spare.below(bound);
      }
      draws += kLanes<std::uint32_t>;
    }
  }

  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t at = part * kWidth;
    store(&a[at], generators[part].a);
    store(&b[at], generators[part].b);
    store(&c[at], generators[part].c);
    store(&d[at], generators[part].d);
  }
}

BAGBLEND_SIMD_END
