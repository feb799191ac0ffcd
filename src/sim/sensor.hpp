#pragma once

#include <cstdint>
#include <deque>

namespace wattbridge::sim {

struct SensorOptions {
  double window_s = 0.1;  ///< A reading is the mean over this long. 0 is instantaneous.
  double lag_s = 0.05;    ///< That window ends this long before the reading appears.
  double update_s = 0.1;  ///< A new reading appears this often. 0 is continuously.
  double noise = 0.01;    ///< The standard deviation of a reading, as a share of it.
  std::uint64_t seed = 0;
};

/// A board's power sensor and energy counter. Time starts at 0 and never goes back.
class Sensor {
 public:
  /// The board has been drawing `watts` for as long as the sensor can remember.
  explicit Sensor(double watts, const SensorOptions& options = {});

  /// The true power from `time_s` on.
  void set_power(double time_s, double watts);

  // For a time no earlier than the last change. Reading changes nothing, not even the noise.
  double read_w(double time_s) const;
  /// The exact energy since time 0.
  double energy_j(double time_s) const;

 private:
  struct Step {
    double time_s;
    double watts;
    double energy_j;
  };

  const Step& step_at(double time_s) const;

  SensorOptions options_;
  std::deque<Step> steps_;
};

}  // namespace wattbridge::sim
