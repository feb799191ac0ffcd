#include "cli/command.hpp"

namespace wattbridge::cli {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
#define WATTBRIDGE_COMMAND(name) commands.push_back(make_##name##_command());
#include "command_list.inc"
#undef WATTBRIDGE_COMMAND
  return commands;
}

}  // namespace wattbridge::cli
