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
  require(header.version <= detail::kFormatVersion, "the model file has format version ",
          header.version, ", but this release reads up to version ", detail::kFormatVersion,
          ". Upgrade bagblend.");
  require_sound(header.version >= 1, "its version is 0");
  require_sound(header.payload_bytes == file_bytes - sizeof(Header),
                "it is truncated, or longer than its header says");
  return header;
}

std::string encode(std::span<const Bag> outputs) {
  detail::ByteWriter writer;
  Header header{};
  writer.put(header);
  detail::write_sections(writer, outputs);
  std::string bytes = writer.take();

  const auto payload = std::string_view(bytes).substr(sizeof header);
  header = {{}, detail::kFormatVersion, detail::crc32(payload), payload.size()};
  std::copy(kMagic.begin(), kMagic.end(), header.magic);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

std::vector<Bag> decode(std::string_view bytes) {
  const Header header = checked_header(bytes, bytes.size());
  const auto payload = bytes.substr(sizeof header);
  require_sound(header.checksum == detail::crc32(payload), "its checksum does not match");
  if (header.version == 1) return {detail::read_version_1(payload)};
  return detail::read_sections(payload);
}

Bag only(const std::vector<Bag>& outputs) {
  require(outputs.size() == 1, "the model file holds ", outputs.size(),
          " outputs. Read it with load_outputs.");
  return outputs.front();
}

}  // namespace

std::string to_bytes(const Bag& bag) { return encode({&bag, 1}); }

Bag from_bytes(std::string_view bytes) { return only(decode(bytes)); }

void save(const Bag& bag, const std::filesystem::path& path) { save_outputs({&bag, 1}, path); }

Bag load(const std::filesystem::path& path) { return only(load_outputs(path)); }

void save_outputs(std::span<const Bag> outputs, const std::filesystem::path& path) {
  detail::replace_file(path, encode(outputs));
}

std::vector<Bag> load_outputs(const std::filesystem::path& path) {
  const std::size_t size = std::filesystem::file_size(path);
  // The header first, so that a large file of another kind is refused without being read.
  checked_header(detail::read_file_start(path, std::min(size, sizeof(Header))), size);
  return decode(detail::read_file_start(path, size));
}

}  // namespace bagblend
