#pragma once

// The one rule for what an output may replace. It is checked before the work starts.

#include <span>
#include <string>
#include <string_view>

namespace wattbridge {

/// A file that is about to be written.
struct Destination {
  std::string path;
  /// What a file there must be in order to be replaced, such as "a model", and whether it is.
  std::string_view kind{};
  bool is_of_kind = true;
};

/// Throws if a destination is one of `inputs` under any name, is read-only, or holds something of
/// another kind. `overwrite` allows only the last. "-" is standard input or output.
void check_destinations(std::span<const Destination> destinations, bool overwrite,
                        std::span<const std::string> inputs = {});

/// The first few kilobytes of a regular file, to tell its kind by. Empty for any other path.
std::string start_of_file(const std::string& path);
/// Whether the file starts as JSON whose `format` is this. The rest of it may be damaged.
bool has_json_format(const std::string& path, std::string_view format);

}  // namespace wattbridge
