#include "storage/checksum.hpp"

#include <array>
#include <cstddef>

namespace bagblend::detail {
namespace {

constexpr std::size_t kStride = 16;

// kTables[k][b] is the remainder of byte b followed by k zero bytes.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, kStride> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder >> 1U) ^ ((remainder & 1U) * 0xEDB88320U);
      }
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= kStride; bytes.remove_prefix(kStride)) {
    std::uint32_t next = 0;
    for (std::size_t at = 0; at < kStride; ++at) {
      const std::uint32_t carried = at < 4 ? crc >> (8 * at) : 0;
      next ^= kTables[kStride - 1 - at][(static_cast<std::uint8_t>(bytes[at]) ^ carried) & 0xFFU];
    }
    crc = next;
  }
  for (const char byte : bytes) {
    crc = kTables[0][(static_cast<std::uint8_t>(byte) ^ crc) & 0xFFU] ^ (crc >> 8U);
  }
  return ~crc;
}

}  // namespace bagblend::detail
