#pragma once

#include <cstddef>
#include <string>

namespace wattbridge {

inline constexpr std::size_t default_file_limit = std::size_t{256} << 20U;

/// The bytes of a file, or of standard input for "-". For files that must be held whole, such as
/// models; it refuses one of more than `limit` bytes.
std::string read_file(const std::string& path, std::size_t limit = default_file_limit);

}  // namespace wattbridge
