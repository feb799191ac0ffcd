#include <csignal>
#include <new>

#include "cli/console.hpp"
#include "cli/parser.hpp"
#include "core/warnings.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::cli {
namespace {

int fail(const std::string& message, int status) {
  print_to_stderr("error: " + message + "\n");
  return status;
}

}  // namespace
}  // namespace wattbridge::cli

int main(int argc, char** argv) {
  using namespace wattbridge::cli;
  // Caught, so that passing a file size limit is a failed write like any other.
  std::signal(SIGXFSZ, [](int) {});
  wattbridge::warning_sink = [](const std::string& message) { print_warnings({&message, 1}); };
  try {
    const auto commands = all_commands();
    Command* command = parse_command_line(commands, {argv + 1, argv + argc});
    const int status = command == nullptr ? 0 : command->run();
    print_to_stderr({});
    return status;
  } catch (const wattbridge::UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory\n  Use fewer rows, or a machine with more memory", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
