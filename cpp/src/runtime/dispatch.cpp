#include "runtime/dispatch.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "bagblend/execution.hpp"
#include "runtime/errors.hpp"

namespace bagblend {
namespace detail {
namespace {

constexpr std::array<std::string_view, 3> kNames{"baseline", "avx2", "avx512"};

// Checks every feature that simd.hpp turns on for the set.
InstructionSet widest_supported() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("popcnt"))) {
    return InstructionSet::baseline;
  }
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512vnni") &&
                    __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
                    __builtin_cpu_supports("avx512vpopcntdq");
  return wide ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

std::string_view name_of(InstructionSet set) { return kNames[static_cast<std::size_t>(set)]; }

InstructionSet choose() {
  const InstructionSet widest = widest_supported();
  const char* asked = std::getenv("BAGBLEND_ISA");
  if (asked == nullptr || *asked == '\0') return widest;
  const auto* name = std::find(kNames.begin(), kNames.end(), asked);
  require(name != kNames.end(), "BAGBLEND_ISA is '", asked,
          "'. Set it to baseline, avx2 or avx512, or unset it.");
  const auto set = static_cast<InstructionSet>(name - kNames.begin());
  require(set <= widest, "BAGBLEND_ISA asks for ", asked, ", but this CPU goes up to ",
          name_of(widest), ". Unset it.");
  return set;
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet set = choose();
  return set;
}

}  // namespace detail

BuildInfo build_info() {
#ifdef __clang__
  const char* compiler = __VERSION__;
#else
  const char* compiler = "GCC " __VERSION__;
#endif
  return {BAGBLEND_VERSION, compiler, std::string(detail::name_of(detail::instruction_set()))};
}

}  // namespace bagblend
