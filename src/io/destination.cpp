#include "io/destination.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/output.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {

namespace fs = std::filesystem;

void check_destinations(std::span<const Destination> destinations, bool overwrite,
                        std::span<const std::string> inputs) {
  std::error_code absent;
  for (const auto& [path, kind, is_of_kind] : destinations) {
    const fs::path file = path == "-" ? "/dev/stdout" : path;
    if (!fs::is_regular_file(file, absent)) continue;
    const auto is_same = [&](const std::string& input) {
      return fs::equivalent(input == "-" ? "/dev/stdin" : input, file, absent);
    };
    if (const auto input = std::ranges::find_if(inputs, is_same); input != inputs.end()) {
      const std::string name = *input == "-" || path != "-" ? file.string() : *input;
      throw UsageError(fmt::format("{} is an input, and would be overwritten", printable(name)),
                       "Choose another name for the output");
    }
    check_writable(path);
    // Whoever opened a descriptor has chosen what becomes of its file.
    if (is_of_kind || overwrite || descriptor_named(path) || fs::is_empty(file, absent)) continue;
    throw UsageError(
        fmt::format("{} is not {}, and would be overwritten", printable(path), kind),
        "Write elsewhere, or pass --overwrite (in Python, overwrite=True) to replace it");
  }
}

std::string start_of_file(const std::string& path) {
  if (std::error_code absent; !fs::is_regular_file(path, absent)) return {};
  std::string start(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(start.data(), std::ssize(start));
  return start.substr(0, static_cast<std::size_t>(file.gcount()));
}

bool has_json_format(const std::string& path, std::string_view format) {
  std::string start = start_of_file(path);
  std::erase_if(start, [](unsigned char c) { return c <= ' ' || c > '~'; });
  return start.starts_with(fmt::format(R"({{"format":"{}")", format));
}

}  // namespace wattbridge
