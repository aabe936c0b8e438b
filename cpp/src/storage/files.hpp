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
// Otherwise it acts as opening the file would: it follows links, needs leave to write the file, and
// keeps its owner and permissions. Where no such file can be made beside it, it is overwritten.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace bagblend::detail
