#include "storage/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

namespace bagblend::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void require_success(bool succeeded, const fs::path& path) {
  if (succeeded) return;
  const std::error_code code(errno, std::generic_category());
  throw fs::filesystem_error("cannot use the model file", path, code);
}

}  // namespace

std::string read_file_start(const fs::path& path, std::size_t size) {
  const File file(std::fopen(path.c_str(), "rbe"));
  require_success(file != nullptr, path);
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  require_success(std::ferror(file.get()) == 0, path);
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    const auto code = fs::is_directory(old) ? std::errc::is_a_directory : std::errc::not_supported;
    throw fs::filesystem_error("cannot replace with a model file", path, make_error_code(code));
  }

  const fs::path draft =
      target.parent_path() / (".bagblend-" + std::to_string(std::random_device()()));
  const File file(std::fopen(draft.c_str(), "wbxe"));
  require_success(file != nullptr, path);
  try {
    if (fs::exists(old)) fs::permissions(draft, old.permissions());
    require_success(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                        std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0,
                    path);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace bagblend::detail
