#pragma once

#include <string>
#include <vector>

#include "measure/run.hpp"
#include "measure/sweep.hpp"

namespace wattbridge {

struct Plan {
  /// Runs whose counters cannot be foreseen, and which give the peaks: idle, each unit at its
  /// fullest, and each application at each size. Any start of the list is a balanced sample.
  std::vector<Run> survey;
  /// Slowed, thinned, mixed and re-clocked forms of those, for the model to choose from.
  std::vector<Run> candidates;
};

/// `stress_list` is the lines of `wattbridge-stress --list`.
Plan make_plan(const std::vector<std::string>& stress_list, const Sweep& sweep,
               const std::vector<unsigned>& clocks_mhz);

}  // namespace wattbridge
