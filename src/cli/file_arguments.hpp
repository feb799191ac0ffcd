#pragma once

#include <span>
#include <string>

#include "io/destination.hpp"

namespace wattbridge::cli {

/// One value from the command line, with the name that help shows for it. That name says whether
/// it is an input: FILE, SAMPLES, MODEL, GPU, PATH, or COMMAND for a word of a command to run.
/// UPDATED is a model that the output may replace.
struct Argument {
  std::string value_name;
  std::string value;
};

/// Throws unless the destinations are safe to write, given all that the arguments lead to: the
/// files in folders, GPU files beside logs, and the bases of head-only models.
void check_files(std::span<const Destination> destinations, bool overwrite,
                 std::span<const Argument> arguments);

}  // namespace wattbridge::cli
