#pragma once

#include <vector>

#include "core/read_report.hpp"
#include "signal/series_tracker.hpp"

namespace wattbridge {

/// Makes missing the profiling counters that read 0 while other counters show the GPU at work.
/// DCGM writes such zeros when a multiplexed group misses its turn, and when profiling sticks.
class DropoutCleaner {
 public:
  void clean(Samples& batch, ReadReport& report);

  /// What a device's earlier rows showed.
  struct History {
    double gr_active = missing;  ///< In the last row where the SMs were seen at work.
    double sm_active = missing;
    unsigned active_counters = 0;  ///< Bits: those above 0 in that row.
    double agreed_at = missing;    ///< When profiling and `gpu_util` last agreed.
  };

 private:
  SeriesTracker tracker_;
  std::vector<History> histories_;
};

}  // namespace wattbridge
