// The model file, which Python and C++ both read and write. Loading runs no code.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "bagblend/bag.hpp"

namespace bagblend {

/// The bytes of a model file.
std::string to_bytes(const Bag& bag);

/// Throws std::invalid_argument if the bytes are truncated, altered or from a newer release.
Bag from_bytes(std::string_view bytes);

/// Follows links and respects permissions and ownership as opening the file would, but a failed
/// save leaves the old file whole. File errors throw std::filesystem::filesystem_error.
void save(const Bag& bag, const std::filesystem::path& path);

Bag load(const std::filesystem::path& path);

/// Saves a regression of several outputs: a bag per output, which differ only in their members.
/// The metadata is the first's.
void save_outputs(std::span<const Bag> outputs, const std::filesystem::path& path);

/// Reads any model file, as a bag per output.
std::vector<Bag> load_outputs(const std::filesystem::path& path);

}  // namespace bagblend
