// Whole files. Failures throw std::filesystem::filesystem_error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace bagblend::detail {

// Up to `size` bytes.
std::string read_file_start(const std::filesystem::path& path, std::size_t size);

// Writes beside the file, then renames: a reader sees the old bytes or the new, never a mixture.
// A symbolic link is followed, and an existing file's permissions are kept.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace bagblend::detail
