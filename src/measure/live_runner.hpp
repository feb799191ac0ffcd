#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "live/nvml/board.hpp"
#include "measure/calibration_loop.hpp"
#include "measure/load_runner.hpp"

namespace wattbridge {

/// How long each run takes once its load has started.
struct RunTiming {
  /// Thrown away. The slowest sensors average over a second.
  Seconds settle{1.5};
  Seconds hold{3};

  /// The time that a row of telemetry covers.
  Seconds interval() const { return std::clamp(hold / 6, Seconds(0.02), Seconds(0.25)); }
};

struct LiveRunnerOptions {
  std::string stress_program;
  /// The UUIDs of other devices that the NVLink run may copy to.
  std::vector<std::string> peers{};
  RunTiming timing{};
  /// Once this is true, every measurement is `stopped`.
  std::function<bool()> stop;
  /// Sets the clock in MHz before each run; 0 frees it.
  std::function<void(unsigned)> set_clock;
  CalibrationLog log{};
};

/// Runs loads on `board` and measures them through `source`, which reads that board alone.
std::unique_ptr<LoadRunner> make_live_runner(nvml::NvmlDevice board, std::unique_ptr<Source> source,
                                             LiveRunnerOptions options);

}  // namespace wattbridge
