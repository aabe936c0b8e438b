// The sign of a sum of doubles with no rounding at all, for the votes that are too close to call.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace bagblend::detail {

// A fixed-point number wide enough for any finite double, in digits of 32 bits. Each digit has 31
// bits to spare, so up to kMaxCount terms are added with no carry.
class ExactSum {
 public:
  // Adds sign × |magnitude|, where `sign` is -1, 0 or 1.
  void add(double magnitude, std::int64_t sign) {
    const auto bits = std::bit_cast<std::uint64_t>(magnitude);
    const std::uint64_t exponent = (bits >> 52U) & 0x7FFU;
    const std::uint64_t implicit_one = std::uint64_t{exponent != 0} << 52U;
    const std::uint64_t significand = (bits & ((std::uint64_t{1} << 52U) - 1)) | implicit_one;
    const std::uint64_t position = std::max<std::uint64_t>(exponent, 1);
    const std::size_t digit = position / 32;
    const std::uint64_t upper = significand >> (32 - position % 32);
    digits_[digit] += sign * static_cast<std::uint32_t>(significand << (position % 32));
    digits_[digit + 1] += sign * static_cast<std::uint32_t>(upper);
    digits_[digit + 2] += sign * static_cast<std::int64_t>(upper >> 32U);
    first_ = std::min(first_, digit);
    end_ = std::max(end_, digit + 3);
  }

  // Whether the sum is above zero. Starts a new sum.
  bool take_is_positive() {
    std::int64_t carry = 0;
    bool has_remainder = false;
    for (std::size_t digit = first_; digit < end_; ++digit) {
      carry += digits_[digit];
      has_remainder |= static_cast<std::uint32_t>(carry) != 0;
      carry >>= 32;
      digits_[digit] = 0;
    }
    first_ = kDigits;
    end_ = 0;
    return carry > 0 || (carry == 0 && has_remainder);
  }

 private:
  static constexpr std::size_t kDigits = 2048 / 32 + 2;

  std::array<std::int64_t, kDigits> digits_{};
  std::size_t first_ = kDigits;
  std::size_t end_ = 0;
};

}  // namespace bagblend::detail
