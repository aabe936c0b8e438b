// Little-endian encoding for model files. The reader trusts nothing.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/errors.hpp"

namespace bagblend::detail {

static_assert(std::endian::native == std::endian::little, "big-endian CPUs are not supported");

// Refuses a model file unless `condition` holds.
inline void require_sound(bool condition, const char* fault) {
  require(condition, "the model file is damaged: ", fault, ". Restore it from a copy.");
}

// Structs are written as they lie in memory, so they must have no padding.
class ByteWriter {
 public:
  template <class T>
  void put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    append(&value, sizeof value);
  }
  // A 64-bit length, then the elements.
  template <class Range>
  void put_array(const Range& range) {
    put<std::uint64_t>(range.size());
    append(range.data(), range.size() * sizeof *range.data());
  }
  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  void append(const void* data, std::size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }

  std::string bytes_;
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  T get() {
    static_assert(!std::is_same_v<T, bool> && !std::is_enum_v<T>, "use get_choice");
    T value;
    copy_to(&value, sizeof value);
    return value;
  }
  // A bool or an enumerator, stored in one byte.
  template <class Choice>
  Choice get_choice(Choice last) {
    const auto code = get<std::uint8_t>();
    require_sound(code <= static_cast<std::uint8_t>(last), "an option is out of range");
    return static_cast<Choice>(code);
  }
  // A length that the bytes left can back, so that it is safe to allocate.
  std::size_t get_length(std::size_t least_bytes_each) {
    const auto length = get<std::uint64_t>();
    require_sound(length <= bytes_.size() / least_bytes_each, "a length runs past its end");
    return length;
  }
  template <class T, class Range = std::vector<T>>
  Range get_array() {
    Range range(get_length(sizeof(T)), T{});
    copy_to(range.data(), range.size() * sizeof(T));
    return range;
  }
  std::string get_text() { return get_array<char, std::string>(); }
  [[nodiscard]] bool at_end() const { return bytes_.empty(); }

 private:
  void copy_to(void* target, std::size_t size) {
    require_sound(size <= bytes_.size(), "it ends early");
    if (size > 0) std::memcpy(target, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  std::string_view bytes_;
};

}  // namespace bagblend::detail
