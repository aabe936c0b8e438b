// Our log and exp against the platform's, in extended precision.
#include <cmath>
#include <limits>

#include "expect.hpp"
#include "runtime/portable_math.hpp"
#include "runtime/random.hpp"

int main() {
  using namespace bagblend::detail;
  const auto close = [](double ours, long double exact) {
    return std::abs(ours - exact) <= 2 * std::numeric_limits<double>::epsilon() * std::abs(exact);
  };
  Random random(0);
  for (int trial = 0; trial < 20'000; ++trial) {
    const double unit = static_cast<double>((random.next() >> 11U) + 1) * 0x1p-53;
    for (const double x : {unit, 1 + unit / 1e6, std::ldexp(unit, trial % 1900 - 950)}) {
      testing::expect(close(portable_log(x), std::log(static_cast<long double>(x))), "log");
    }
    for (const double x : {-unit, -700 * unit}) {
      testing::expect(close(portable_exp(x), std::exp(static_cast<long double>(x))), "exp");
    }
  }
  testing::expect(portable_log(1) == 0 && portable_exp(0) == 1 && portable_exp(-1e9) == 0, "ends");
  return testing::exit_code();
}
