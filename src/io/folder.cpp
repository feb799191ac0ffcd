#include "io/folder.hpp"

#include <cerrno>
#include <filesystem>

#include <unistd.h>

#include "io/system_error.hpp"

namespace wattbridge {

void make_folder(const std::string& path) {
  if (path.empty() || path == "-") {
    throw UsageError("the output is several files, so it needs the name of a folder");
  }
  std::error_code failure;
  std::filesystem::create_directories(path, failure);
  if (failure) throw file_error(path, "create the folder", failure.value());
  if (::access(path.c_str(), W_OK) != 0) throw file_error(path, "write to the folder", errno);
}

}  // namespace wattbridge
