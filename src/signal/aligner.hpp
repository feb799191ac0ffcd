#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/counters.hpp"
#include "signal/series_tracker.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// A counter that a row lacks is taken from its device's last row that had it, up to this long ago.
inline constexpr double longest_bridge_s = 0.5;

/// Whether any of `names` is a counter from the profiler, which tells of one interval alone.
bool has_profiling_counters(std::span<const std::string> names);

/// Makes counters describe the same stretch of time as the power sensor's reading in their row.
/// It looks only back, so it works on a live stream. Rows with no time, or with none of the
/// counters, stay as they are.
class Aligner {
 public:
  /// A device's recent rows. A row's counters hold from the row before it to its own time.
  struct History {
    std::vector<double> times;
    std::vector<double> values;   ///< Row by row.
    std::size_t first = 0;        ///< Rows before this one are no longer needed.
    std::vector<double> seen_at;  ///< When each counter last had a value of its own.
  };

  /// `counters` are the columns that a model reads.
  Aligner(const Preprocessing& sensor, std::span<const std::string> counters);

  void align(Samples& batch);
  /// The same for one row, of a device whose history the caller keeps.
  void align(History& history, double time, Counters& counters);

  /// For each row of the last batch, whether it got a value that it lacked.
  const std::vector<bool>& bridged() const { return bridged_; }

 private:
  bool align_row(History& history, double time);
  bool has_activity(std::span<const double> row) const;
  bool remember(History& history, double time, std::span<double> row) const;
  void forget_old_rows(History& history) const;
  void average(const History& history, std::span<double> row);

  Preprocessing sensor_;
  std::vector<std::string> names_;      ///< Those that are averaged come first.
  std::vector<std::size_t> positions_;  ///< Of each in `Counters::values`.
  std::size_t averaged_ = 0;
  std::vector<std::size_t> activities_;  ///< Positions in `names_`.
  SeriesTracker tracker_;
  std::vector<History> histories_;
  std::vector<bool> bridged_;
  std::vector<double> row_;
  std::vector<double> weights_;
};

}  // namespace wattbridge
