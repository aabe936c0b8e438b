// Unsigned integers that sort as floats or doubles do.
#pragma once

#include <bit>
#include <type_traits>

namespace bagblend::detail {

template <class Key>
using RealOf = std::conditional_t<sizeof(Key) == sizeof(float), float, double>;

template <class Key>
inline constexpr Key kSignBit = Key{1} << (8 * sizeof(Key) - 1);

// Adding zero merges -0.0 with 0.0.
template <class Key>
constexpr Key sortable_key(RealOf<Key> value) {
  const auto bits = std::bit_cast<Key>(value + 0);
  return bits ^ ((0 - (bits >> (8 * sizeof(Key) - 1))) | kSignBit<Key>);
}

}  // namespace bagblend::detail
