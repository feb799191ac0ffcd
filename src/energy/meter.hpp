#pragma once

#include <array>
#include <string_view>

#include "wattbridge/samples.hpp"

namespace wattbridge::energy {

/// Energy over a stretch of time, by where the figure comes from.
struct Tally {
  double seconds = 0;  ///< The time that the energy covers.
  double gap_s = 0;    ///< Time for which there is no figure.
  double counter_j = 0;
  double power_j = 0;
  double model_j = 0;
  /// The standard deviation of the errors that persist, and so add up in full.
  double systematic_j = 0;
  /// The variance of the errors that are independent from one step to the next.
  double noise_j2 = 0;

  double joules() const { return counter_j + power_j + model_j; }
  Tally& operator+=(const Tally& other);
};

struct EnergySource {
  std::string_view name;
  double Tally::* joules;
};

/// In order of preference.
inline constexpr std::array<EnergySource, 3> energy_sources = {{
    {"counter", &Tally::counter_j},
    {"power", &Tally::power_j},
    {"model", &Tally::model_j},
}};

struct MeterReading {
  double time_s = missing;
  double energy_j = missing;
  double power_w = missing;
  /// The model's figure, with its errors as shares of it.
  double model_w = missing;
  double systematic_sd = 0;
  double noise_sd = 0;
};

struct MeterStep {
  Tally tally{};
  bool bridged = false;        ///< The counter covered time in which there were no samples.
  bool counter_reset = false;  ///< The counter fell or leapt, so this step could not use it.
};

/// Turns one board's readings into energy, counting each moment once.
///
/// An exporter repeats the counter between its own collections, so time is held back while the
/// counter stands still, and paid out when it moves. Power stands in if it never does.
struct Meter {
  MeterReading last{};
  double counter_j = missing;       ///< The counter's latest value.
  double before_reset_j = missing;  ///< Its value before it fell, until the next one is seen.
  bool anchored = false;            ///< Whether everything since `counter_j` is in `held`.
  bool counting = false;            ///< Whether the counter has been seen to rise.
  Tally held{};
  bool held_outage = false;  ///< Whether `held` has a step that was too long.

  /// Readings come in time order. A step longer than `max_step_s` is not integrated.
  MeterStep advance(const MeterReading& reading, double max_step_s);
  /// Pays out what is held, and starts afresh.
  MeterStep finish();
};

}  // namespace wattbridge::energy
