// Run-time choice between the builds of a kernel.
//
// A file named *.simd.cpp is compiled once for each instruction set (see simd.hpp). Declare its
// entry points in a header, inside namespace bagblend::detail:
//
//   BAGBLEND_DECLARE_KERNELS(void scale(std::span<float> values, float factor);)
//
// and call one from ordinary code with BAGBLEND_KERNEL(scale)(values, 2.0F).
#pragma once

#include <cstdint>

namespace bagblend::detail {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };

InstructionSet instruction_set();

}  // namespace bagblend::detail

// clang-format off
#ifdef __x86_64__
#define BAGBLEND_DECLARE_KERNELS(...) \
  namespace baseline { __VA_ARGS__ } namespace avx2 { __VA_ARGS__ } namespace avx512 { __VA_ARGS__ }
#define BAGBLEND_KERNEL(...)                                                          \
  (::bagblend::detail::instruction_set() == ::bagblend::detail::InstructionSet::avx512 \
       ? &::bagblend::detail::avx512::__VA_ARGS__                                     \
   : ::bagblend::detail::instruction_set() == ::bagblend::detail::InstructionSet::avx2 \
       ? &::bagblend::detail::avx2::__VA_ARGS__                                       \
       : &::bagblend::detail::baseline::__VA_ARGS__)
#else
#define BAGBLEND_DECLARE_KERNELS(...) namespace baseline { __VA_ARGS__ }
#define BAGBLEND_KERNEL(...) (&::bagblend::detail::baseline::__VA_ARGS__)
#endif
// clang-format on
