#include "support/paths.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "io/output.hpp"
#include "io/read_file.hpp"
#include "io/system_error.hpp"

namespace wattbridge::test {

namespace fs = std::filesystem;

std::string source_path(std::string_view relative) {
  return fs::path(WATTBRIDGE_SOURCE_DIR) / relative;
}

std::string build_path(std::string_view relative) {
  return fs::path(WATTBRIDGE_BUILD_DIR) / relative;
}

std::optional<std::string> public_data(std::string_view relative) {
  std::vector<fs::path> folders = {source_path("data"), source_path("../shared/data")};
  if (const char* chosen = std::getenv("WATTBRIDGE_DATA")) folders = {chosen};
  for (const fs::path& folder : folders) {
    if (fs::exists(folder / relative)) return folder / relative;
  }
  return std::nullopt;
}

TempDir::TempDir() : root_(fs::temp_directory_path() / "wattbridge-test-XXXXXX") {
  if (::mkdtemp(root_.data()) == nullptr) throw file_error(root_, "create", errno);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string TempDir::path(std::string_view name) const { return fs::path(root_) / name; }

std::string TempDir::write(std::string_view name, std::string_view contents) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  write_file(path(name), contents);
  return path(name);
}

std::string TempDir::read(std::string_view name) const { return read_file(path(name)); }

}  // namespace wattbridge::test
