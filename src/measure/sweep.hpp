#pragma once

#include <string>
#include <vector>

#include "measure/run.hpp"

namespace wattbridge {

inline constexpr int sweep_format_version = 1;

/// For each workload of a sweep file, its run at each size.
using Sweep = std::vector<std::vector<Run>>;

/// Reads and checks a sweep file, whose format docs/reference/measuring.md gives.
Sweep load_sweep(const std::string& path);

}  // namespace wattbridge
