#pragma once

#include <functional>

#include "stress/options.hpp"

namespace wattbridge::stress {

/// Sets up the mix on the current device, calls `on_ready`, and runs it for its duration.
void run(const Options& options, const std::function<void()>& on_ready);

/// Runs every workload briefly and compares the applications' results with the host's. Prints a
/// line for each. True if none failed.
bool check_workloads();

}  // namespace wattbridge::stress
