#pragma once

#include "forecast/part.hpp"

namespace wattbridge::forecasting {

/// The means of some rows that are alike. Only the power is never missing.
struct PhaseReading {
  Activity activity{};
  double power_w = missing;
  double clock_mhz = missing;
  double limit_w = missing;
};

struct PhaseOutcome {
  double power_w = 0;
  double time = 1;  ///< Over the time as logged.
  double clock_mhz = 0;
  bool over_limit = false;  ///< Even at the lowest clock.
};

/// A stretch of steady work. Its measured power is divided into idle, memory and core power, and
/// each of those follows its own rule to another setting.
class Phase {
 public:
  Phase(const Part& part, const PhaseReading& reading);

  PhaseOutcome at(const Setting& setting) const;

  const PhaseReading& reading() const { return reading_; }
  const Roofline& roofline() const { return roofline_; }
  /// The setting that it was logged at, as far as the log shows it.
  const Setting& logged() const { return logged_; }
  double clock_mhz() const { return clock_mhz_; }
  /// How far above its limit the board reads, from 1 up.
  double overshoot() const;

 private:
  void divide_power(double clock_mhz);
  PhaseOutcome at_clock(const Part& part, double clock_mhz) const;
  PhaseOutcome within(const Part& part, double highest_mhz, double most_w) const;
  double limited(double demand_w, double limit_w) const;

  PhaseReading reading_;
  Setting logged_;
  Roofline roofline_;
  double demand_w_ = 0;  ///< What it would draw with no limit.
  double clock_mhz_ = 0;
  double core_w_ = 0;
  double rest_scale_ = 1;  ///< Below 1 where the datasheet's idle and memory power are too much.
};

}  // namespace wattbridge::forecasting
