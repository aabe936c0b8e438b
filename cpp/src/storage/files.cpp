#include "storage/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace bagblend::detail {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

#ifdef _WIN32

// The last letter of the mode keeps the file from child processes.
File open_file(const fs::path& path, const std::string& mode) {
  return File(_wfopen(path.c_str(), fs::path(mode + "N").c_str()));
}
bool reaches_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }
// A new file inherits its access rights from the folder.
bool copy_owner(std::FILE* /*from*/, std::FILE* /*to*/) { return true; }

#else

File open_file(const fs::path& path, const std::string& mode) {
  return File(std::fopen(path.c_str(), (mode + "e").c_str()));
}
bool reaches_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }
bool copy_owner(std::FILE* from, std::FILE* to) {
  struct stat old{};
  return fstat(fileno(from), &old) == 0 && fchown(fileno(to), old.st_uid, old.st_gid) == 0;
}

#endif

void require_success(bool succeeded, const fs::path& path) {
  if (succeeded) return;
  const std::error_code code(errno, std::generic_category());
  throw fs::filesystem_error("cannot use the model file", path, code);
}

void write_through(std::FILE* file, std::string_view bytes, const fs::path& path) {
  require_success(
      std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && reaches_disk(file), path);
}

// Closing such a file cannot finish a write that has failed.
File open_unbuffered(const fs::path& path, const std::string& mode) {
  File file = open_file(path, mode);
  if (file) static_cast<void>(std::setvbuf(file.get(), nullptr, _IONBF, 0));
  return file;
}

// Unlike fs::weakly_canonical, this also follows a link to a file that is not there yet.
fs::path follow_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

// The file grows before any old byte changes, so a full disk leaves it whole.
void overwrite(std::FILE* file, const fs::path& path, std::string_view bytes) {
  const std::size_t old_size = fs::file_size(path);
  const std::size_t shared = std::min(old_size, bytes.size());
  try {
    require_success(std::fseek(file, 0, SEEK_END) == 0, path);
    write_through(file, bytes.substr(shared), path);
  } catch (...) {
    fs::resize_file(path, old_size);
    throw;
  }
  require_success(std::fseek(file, 0, SEEK_SET) == 0, path);
  write_through(file, bytes.substr(0, shared), path);
  fs::resize_file(path, bytes.size());
}

// Removes the file unless it has been renamed.
struct TemporaryPath {
  fs::path path;

  ~TemporaryPath() {
    std::error_code ignored;
    fs::remove(path, ignored);
  }
};

}  // namespace

std::string read_file_start(const fs::path& path, std::size_t size) {
  const File file = open_file(path, "rb");
  require_success(file != nullptr, path);
  std::string bytes(size, '\0');
  bytes.resize(std::fread(bytes.data(), 1, size, file.get()));
  require_success(std::ferror(file.get()) == 0, path);
  return bytes;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  // This throws for a loop of links, so following them ends.
  const fs::file_status status = fs::status(path);
  File old;
  if (fs::exists(status)) {
    if (!fs::is_regular_file(status)) {
      const auto code =
          fs::is_directory(status) ? std::errc::is_a_directory : std::errc::not_supported;
      throw fs::filesystem_error("cannot replace with a model file", path, make_error_code(code));
    }
    old = open_unbuffered(path, "r+b");
    require_success(old != nullptr, path);
  }

  const fs::path target = follow_links(path);
  const fs::path beside =
      target.parent_path() / (".bagblend-" + std::to_string(std::random_device()()));
  File file = open_unbuffered(beside, "wbx");
  require_success(file || (old && errno == EACCES), path);
  const TemporaryPath draft{file ? beside : fs::path()};
  if (old && !(file && copy_owner(old.get(), file.get()))) {
    overwrite(old.get(), path, bytes);
    return;
  }
  if (old) fs::permissions(beside, status.permissions());
  write_through(file.get(), bytes, path);
  // Windows renames no file that is open.
  file.reset();
  old.reset();
  fs::rename(beside, target);
}

}  // namespace bagblend::detail
