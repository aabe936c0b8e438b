#include "pocket/model/product.hpp"

namespace bagblend::detail {

namespace {

// Zen has four vector adders and two multipliers. On Intel's cores the additions would take the
// multipliers' turns, and below AVX-512 the adders are already busy with the sums.
bool has_spare_adders() {
#ifdef __x86_64__
  return instruction_set() == InstructionSet::avx512 && __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

Layout layout_for(std::size_t width, std::size_t partners) {
  // Small products would not repay their offsets.
  return {pairs_in(width), width > 24 && partners > 32 && has_spare_adders()};
}

}  // namespace bagblend::detail
