#include "support/run.hpp"

#include <cstdlib>

#include <fmt/core.h>
#include <sys/wait.h>

namespace wattbridge::test {

Finished run(const TempDir& folder, std::string_view command) {
  const TempDir streams;
  const std::string script =
      fmt::format("cd '{}' && export PATH='{}':\"$PATH\" && ({}\n) </dev/null >'{}' 2>'{}'",
                  folder.path(), build_path(""), command, streams.path("out"), streams.path("err"));
  const int status = std::system(script.c_str());
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = streams.read("out"),
          .err = streams.read("err")};
}

}  // namespace wattbridge::test
