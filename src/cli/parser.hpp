#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wattbridge::cli {

struct OptionSummary {
  std::vector<std::string> names;  ///< With their dashes.
  std::string value_name;          ///< Empty for a flag.
  std::string help;
};

/// The named options that a command declares.
std::vector<OptionSummary> options_of(Command& command);

/// Parses `arguments` (without the program's name) into the command that they name, and returns it.
/// Returns null after printing help or the version. Throws UsageError.
Command* parse_command_line(std::span<const std::unique_ptr<Command>> commands,
                            std::vector<std::string> arguments);

}  // namespace wattbridge::cli
