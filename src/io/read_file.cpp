#include "io/read_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/system_error.hpp"

namespace wattbridge {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const {
    if (file != stdin) std::fclose(file);
  }
};

}  // namespace

std::string read_file(const std::string& path, std::size_t limit) {
  const std::unique_ptr<std::FILE, CloseFile> file(path == "-" ? stdin
                                                               : std::fopen(path.c_str(), "rbe"));
  if (!file) throw file_error(path, "read", errno);
  std::string bytes;
  std::array<char, 1U << 16U> chunk{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) throw file_error(path, "read", errno);
    if (bytes.size() + count > limit) {
      throw Error(fmt::format("{}: the file is larger than the limit of {}", printable(path),
                              count_of(limit, "byte")),
                  "Check that this is the file you meant");
    }
    bytes.append(chunk.data(), count);
  }
  return bytes;
}

}  // namespace wattbridge
