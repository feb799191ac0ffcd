#pragma once

#include <string>

#include "measure/run.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

struct RunResult {
  enum class Outcome { measured, unsupported, failed, stopped };

  Outcome outcome = Outcome::stopped;
  Samples row{};         ///< The mean counters and power, if measured.
  std::string reason{};  ///< Why it is unsupported or failed.
};

/// Something that can put a load on a GPU and measure it.
class LoadRunner {
 public:
  virtual ~LoadRunner() = default;

  /// Throws if nothing more can be measured.
  virtual RunResult measure(const Run& run) = 0;
};

}  // namespace wattbridge
