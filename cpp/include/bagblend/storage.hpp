// The model file, which Python and C++ both read and write. Loading runs no code.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "bagblend/bag.hpp"

namespace bagblend {

/// The bytes of a model file.
std::string to_bytes(const Bag& bag);

/// Throws std::invalid_argument if the bytes are truncated, altered or from a newer release.
Bag from_bytes(std::string_view bytes);

/// Writes the file atomically: a failed save leaves the old file whole. File errors throw
/// std::filesystem::filesystem_error.
void save(const Bag& bag, const std::filesystem::path& path);

Bag load(const std::filesystem::path& path);

}  // namespace bagblend
