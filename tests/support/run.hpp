#pragma once

#include <string>
#include <string_view>

#include "support/paths.hpp"

namespace wattbridge::test {

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

/// Runs a shell command in `folder`, with the built programs first on the PATH.
///
///     run(dir, "wattbridge predict model.json - < new.csv")
Finished run(const TempDir& folder, std::string_view command);

}  // namespace wattbridge::test
