#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace wattbridge::test {

/// A path inside the checkout, such as "tests/data/models".
std::string source_path(std::string_view relative);
/// A path inside the build folder, such as "wattbridge".
std::string build_path(std::string_view relative);

/// A path inside the public data, such as "measured/spec/a100.csv", if it is on this machine.
/// It is in $WATTBRIDGE_DATA, or else in data/ (from bench/fetch.py) or in ../shared/data.
std::optional<std::string> public_data(std::string_view relative);
inline constexpr std::string_view no_public_data =
    "needs the public data: run bench/fetch.py or set WATTBRIDGE_DATA";

/// A new empty folder that is removed with its contents.
class TempDir {
 public:
  TempDir();
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  std::string path(std::string_view name = {}) const;
  /// Writes a file and returns its path.
  std::string write(std::string_view name, std::string_view contents) const;
  std::string read(std::string_view name) const;

 private:
  std::string root_;
};

}  // namespace wattbridge::test
