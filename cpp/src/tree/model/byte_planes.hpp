// Arrays of numbers without the bytes that are zero in all of them: the high bytes of small
// integers, and the low bytes of round reals.
//
// An array is a mask, whose bit i is set if some element's byte i is not zero, and then for each
// such i a *plane*: byte i of every element.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/bytes.hpp"

namespace bagblend::detail {

// Appends the array of element(0), element(1), ...
template <class T, class Element>
void append_planes(std::string& bytes, std::size_t size, const Element& element) {
  std::vector<std::uint64_t> words(size);
  std::uint64_t used = 0;
  for (std::size_t index = 0; index < size; ++index) {
    const auto value = static_cast<T>(element(index));
    std::memcpy(&words[index], &value, sizeof value);
    used |= words[index];
  }
  const std::size_t mask_at = bytes.size();
  bytes.push_back(0);
  for (unsigned plane = 0; plane < sizeof(T); ++plane) {
    const auto byte_of = [plane](std::uint64_t word) {
      return static_cast<char>(word >> 8 * plane);
    };
    if (byte_of(used) == 0) continue;
    bytes[mask_at] = static_cast<char>(bytes[mask_at] | 1 << plane);
    bytes.resize(bytes.size() + size);
    std::ranges::transform(words, bytes.data() + bytes.size() - size, byte_of);
  }
}

// Removes an array from the front of `bytes`.
template <class T>
std::vector<T> take_planes(std::string_view& bytes, std::size_t size) {
  const auto take = [&](std::size_t count) {
    require_sound(count <= bytes.size(), "a tree ends early");
    const char* first = bytes.data();
    bytes.remove_prefix(count);
    return first;
  };
  const unsigned mask = static_cast<std::uint8_t>(*take(1));
  require_sound(mask >> sizeof(T) == 0, "a tree's numbers are too wide");
  std::vector<T> values(size);
  char* const target = reinterpret_cast<char*>(values.data());
  for (unsigned plane = 0; plane < sizeof(T); ++plane) {
    if ((mask >> plane & 1U) == 0) continue;
    const char* source = take(size);
    for (std::size_t index = 0; index < size; ++index)
      target[index * sizeof(T) + plane] = source[index];
  }
  return values;
}

}  // namespace bagblend::detail
