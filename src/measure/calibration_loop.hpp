#pragma once

#include <functional>
#include <optional>
#include <string>

#include "measure/folder.hpp"
#include "measure/load_runner.hpp"
#include "measure/plan.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge {

/// Where a calibration says what it is doing, a line at a time.
struct CalibrationLog {
  using Sink = std::function<void(const std::string&)>;

  Sink progress = [](const std::string&) {};
  Sink note = [](const std::string&) {};
  Sink warning = [](const std::string&) {};
};

struct LoopOptions {
  /// Stop once the survey is done and the cross-validated error is no more than this.
  std::optional<double> error_percent{};
  std::uint64_t seed = 0;
  CalibrationLog log{};
};

enum class Ending { stopped, accurate, exhausted };

struct LoopResult {
  Ending ending;
  FitSummary summary;
};

/// Measures the survey, then the candidates that teach the model most, skipping what `folder`
/// already has, until the runner is stopped. However it ends, `folder` has the best model so far.
LoopResult run_calibration_loop(const Plan& plan, LoadRunner& runner, CalibrationFolder& folder,
                                const Gpu& gpu, const LoopOptions& options);

}  // namespace wattbridge
