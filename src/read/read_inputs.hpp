#pragma once

// From the names that the user gave to the files that they stand for.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/read_report.hpp"

namespace wattbridge {

struct Input {
  std::string path;
  /// The text that the file's name gives to identity columns.
  std::map<std::string, std::string, std::less<>> identity{};
  /// Its name as a run, where it is one of several.
  std::string run{};
};

/// Whether a file of this name is read when it is found in a folder.
bool may_be_log(const std::filesystem::path& file);

/// Files and pipes as they are given, and for each folder the files under it, in order of name.
std::vector<Input> list_inputs(const std::vector<std::string>& names, ReadContext& context);

}  // namespace wattbridge
