// With the checksum out of the way, a damaged file is either refused or safe to predict with.
#include <array>
#include <cstring>

#include "exercise.hpp"
#include "expect.hpp"
#include "runtime/random.hpp"
#include "scenarios.hpp"

namespace {

// Bit patterns that make bad lengths, links, infinities and NaN.
constexpr std::array<std::uint32_t, 8> kAwkward{0,          1,          7,          0x7FFFFFFF,
                                                0x80000000, 0x7FF00000, 0xFFF00000, 0xFFFFFFFF};

std::string mutated(std::string bytes, bagblend::detail::Random& random) {
  const std::size_t at = random.below(static_cast<std::uint32_t>(bytes.size() - 3));
  switch (random.below(8)) {
    case 0:
      return bytes.erase(at, 1 + random.below(24));
    case 1:
    case 2:
    case 3:
      std::memcpy(&bytes[at], &kAwkward[random.below(kAwkward.size())], 4);
      return bytes;
    default:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << random.below(8)));
      return bytes;
  }
}

}  // namespace

int main() {
  bagblend::detail::Random random(0);
  for (const auto& scenario : testing::scenarios()) {
    const auto payload = testing::payload_of(scenario.fit(scenario.sample(30), {}, 3));
    testing::expect(testing::load_and_use(payload), "an intact payload loads");
    constexpr int kTrials = 400;
    int loaded = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      loaded += testing::load_and_use(mutated(payload, random)) ? 1 : 0;
    }
    testing::expect(loaded > 0 && loaded < kTrials, "mutations reach both outcomes");
    for (std::size_t size = 0; size < payload.size(); size += 7) {
      testing::expect(!testing::load_and_use(payload.substr(0, size)), "a cut payload is refused");
    }
  }
  return testing::exit_code();
}
