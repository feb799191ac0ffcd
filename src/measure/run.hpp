#pragma once

#include <string>
#include <vector>

#include "live/source.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge {

/// One workload of a run, by name, and how hard it is driven.
struct RunPart {
  std::string workload;
  double intensity = 1;
};

/// A program from a sweep file.
struct OutsideCommand {
  std::vector<std::string> words{};
  /// The line that it prints when its load starts. Empty if it prints none.
  std::string ready{};
  Seconds duration{};
};

/// One steady load to measure. With no parts, it is the idle GPU.
struct Run {
  std::vector<RunPart> parts{};
  std::string size{};
  double sm_share = 1;
  double duty = 1;
  unsigned clock_mhz = 0;  ///< 0 leaves the clock free.
  OutsideCommand outside{};

  bool is_outside() const { return !outside.words.empty(); }
  /// PROGRAM/SETTING, as in the `workload` column. Runs that differ have different names.
  std::string name() const;
  /// For wattbridge-stress.
  std::vector<std::string> stress_arguments() const;
};

/// For `duration_s`: the seconds that a steady load, whose mean counters are `row`, takes for 10^12
/// operations and bytes. A load keeps its mix of the two at any clock, so this goes with its run
/// time. Missing if the counters do not show its work.
double seconds_per_work(const Samples& row, const Gpu& gpu);

}  // namespace wattbridge
