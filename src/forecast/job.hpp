#pragma once

#include <string>
#include <vector>

#include "forecast/phase.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::forecasting {

/// How much the logarithms of power and time differ between repeats of a run.
inline constexpr double repeat_sd = 0.02;

/// The logarithm of a ratio to what was logged, as a normal distribution.
struct LogRatio {
  double mean = 0;
  double sd = 0;
};

struct Outcome {
  LogRatio power{};
  LogRatio time{};
  double clock_mhz = missing;
  /// Over the mean power: that which a time series exceeds for 5% of its time, and the standard
  /// deviation of rows that have no times.
  double peak_to_mean = 1;
  double spread = 0;
  double overshoot = 1;  ///< How far above a limit that holds the job's sensor reads.
  bool over_limit = false;
  bool assumed_rate = false;  ///< The job uses a pipe whose rate a datasheet lacks.
};

/// What a log shows of one job on one part.
struct Job {
  std::string name{};
  const Part* part = nullptr;
  std::vector<Phase> phases{};
  std::vector<double> time_shares{};  ///< One for each phase.

  double power_w = missing;
  double power_sd = 0;  ///< Of its logarithm. 0 where it was measured.
  Flags model_flags = 0;
  bool is_series = false;
  double duration_s = missing;
  double seconds = missing;
  double device_seconds = missing;
  std::size_t boards = 1;
  double memory_mib = missing;

  /// The mean, over the time that it was busy, of a figure of each phase that has one.
  template <class Figure>
  double busy_mean(Figure figure) const {
    double sum = 0;
    double weight = 0;
    for (std::size_t k = 0; k < phases.size(); ++k) {
      const double value = figure(phases[k]);
      const double busy = time_shares[k] * phases[k].roofline().busy();
      sum += is_missing(value) ? 0 : busy * value;
      weight += is_missing(value) ? 0 : busy;
    }
    return weight > 0 ? sum / weight : missing;
  }

  bool is_measured() const { return power_sd == 0; }
  /// Whether it has any counter from `first` on.
  bool has_counters(Activity::Counter first = Activity::engine) const;
  /// Missing if the log has none.
  double logged_clock_mhz() const;
  double logged_limit_w() const;
  /// `setting`, with the logged clock and limit where it has none.
  Setting complete(Setting setting) const;

  /// The forecast from datasheets alone, phase by phase.
  Outcome at(const Setting& setting) const;
};

}  // namespace wattbridge::forecasting
