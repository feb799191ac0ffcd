#pragma once

#include <stdexcept>

namespace wattbridge::stress {

/// Exit statuses. `wattbridge calibrate` skips a workload that exits with `exit_unsupported`.
inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;
inline constexpr int exit_unsupported = 3;

/// The command line is wrong.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Nothing is broken, but this node cannot run the workload: no cuBLAS, no peer, too little memory.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace wattbridge::stress
