#include "io/system_error.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge {
namespace {

std::string_view cure_for(int code) {
  switch (code) {
    case ENOENT:
    case ENOTDIR:
      return "Check the path, and that its folder exists";
    case EACCES:
    case EPERM:
    case EROFS:
      return "Check the permissions of the file and its folder";
    case EISDIR:
      return "Name a file, not a folder";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "Free some space or write elsewhere, then run the command again";
    default:
      return {};
  }
}

}  // namespace

FileError file_error(std::string_view path, std::string_view action, int code) {
  return FileError(fmt::format("{}: cannot {}: {}", printable(path), action,
                               std::generic_category().message(code)),
                   cure_for(code), code);
}

}  // namespace wattbridge
