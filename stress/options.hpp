#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "stress/workloads.hpp"

namespace wattbridge::stress {

enum class Action { run, help, list, devices, check };

struct Options {
  Action action = Action::run;
  std::vector<Part> parts;
  /// For applications; 0 is each one's default.
  int size = 0;
  /// The share of the SMs that the units run on.
  double sm_share = 1;
  /// The share of the time that anything runs.
  double duty = 1;
  double duration_s = 10;
  /// A CUDA index, or a UUID or the start of one.
  std::string device = "0";
};

/// Parses the arguments that follow the program's name. Throws UsageError.
Options parse_options(const std::vector<std::string>& arguments);

std::string_view usage();

}  // namespace wattbridge::stress
