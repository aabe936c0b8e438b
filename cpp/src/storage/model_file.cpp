// The frame around a bag's payload: magic, version, length and checksum.
#include <algorithm>
#include <cstring>

#include "bagblend/storage.hpp"
#include "storage/checksum.hpp"
#include "storage/files.hpp"
#include "storage/payload.hpp"

namespace bagblend {
namespace {

using detail::require;
using detail::require_sound;

constexpr std::string_view kMagic = "BAGBLEND";
constexpr std::uint32_t kVersion = 1;

struct Header {
  char magic[kMagic.size()];
  std::uint32_t version;
  std::uint32_t checksum;
  std::uint64_t payload_bytes;
};

// `start` is the beginning of a file of `file_bytes` in all.
Header checked_header(std::string_view start, std::size_t file_bytes) {
  require(kMagic.starts_with(start.substr(0, kMagic.size())),
          "this is not a bagblend model file: it does not begin with ", kMagic, ".");
  const auto header = detail::ByteReader(start).get<Header>();
  require(header.version <= kVersion, "the model file has format version ", header.version,
          ", but this release reads up to version ", kVersion, ". Upgrade bagblend.");
  require_sound(header.version >= 1, "its version is 0");
  require_sound(header.payload_bytes == file_bytes - sizeof(Header),
                "it is truncated, or longer than its header says");
  return header;
}

}  // namespace

std::string to_bytes(const Bag& bag) {
  detail::ByteWriter writer;
  Header header{};
  writer.put(header);
  detail::write_bag(writer, bag);
  std::string bytes = writer.take();

  const auto payload = std::string_view(bytes).substr(sizeof header);
  header = {{}, kVersion, detail::crc32(payload), payload.size()};
  std::copy(kMagic.begin(), kMagic.end(), header.magic);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

Bag from_bytes(std::string_view bytes) {
  const Header header = checked_header(bytes, bytes.size());
  const auto payload = bytes.substr(sizeof header);
  require_sound(header.checksum == detail::crc32(payload), "its checksum does not match");
  detail::ByteReader reader(payload);
  return detail::read_bag(reader);
}

void save(const Bag& bag, const std::filesystem::path& path) {
  detail::replace_file(path, to_bytes(bag));
}

Bag load(const std::filesystem::path& path) {
  const std::size_t size = std::filesystem::file_size(path);
  // The header first, so that a large file of another kind is refused without being read.
  checked_header(detail::read_file_start(path, std::min(size, sizeof(Header))), size);
  return from_bytes(detail::read_file_start(path, size));
}

}  // namespace bagblend
