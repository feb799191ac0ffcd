#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "energy/counter_check.hpp"

namespace wattbridge::energy {

/// Energy over a stretch of time, by where the figure comes from.
struct Energy {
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
  /// Half the width of the 90% interval.
  double margin_j() const;
  Energy& operator+=(const Energy& other);
  /// What falls in this share of the time. The parts of a whole add up to it, errors too.
  Energy part(double share) const;
};

struct EnergySource {
  std::string_view name;
  double Energy::* joules;
};

/// In order of preference.
inline constexpr std::array<EnergySource, 3> energy_sources = {{
    {"counter", &Energy::counter_j},
    {"power", &Energy::power_j},
    {"model", &Energy::model_j},
}};

struct MeterReading {
  double time_s = missing;
  double energy_j = missing;
  double power_w = missing;
  /// The model's figure, with its errors as shares of it.
  double model_w = missing;
  double systematic_sd = 0;
  double noise_sd = 0;
  double rated_w = missing;  ///< The board's power limit, or its part's TDP.
};

/// What was unusual about a step.
enum class Incident {
  none,
  bridged,    ///< The counter covered time in which there were no samples.
  frozen,     ///< The samples only repeated an earlier one.
  reset,      ///< The counter fell or leapt, and was not used.
  stalled,    ///< It stood still while the power moved, and was not used.
  disagreed,  ///< It did not agree with the power readings, and was not used.
};

/// The energy between two readings.
struct MeteredStep {
  double start_s = 0;
  double end_s = 0;
  Energy energy{};
  Incident incident = Incident::none;
};

/// Turns one board's readings into energy, counting each moment once.
///
/// A counter moves more slowly than it is read, and is now and then misread or served from a stale
/// page. So steps stay open until a value follows from the last good one, and its rise is then
/// spread over them as their power suggests. Power stands in where no such value comes.
class Meter {
 public:
  /// With `looks_ahead`, steps wait until later ones have shown whether to believe the counter.
  explicit Meter(bool looks_ahead = false) : looks_ahead_(looks_ahead) {}

  /// Readings come in time order, and a step longer than `max_step_s` is not integrated. Returns
  /// whether `take` will give one step more. With `same_owners` as the reading before, a long
  /// freeze makes a single one. A step whose reading turns out stale may give all its time to the
  /// next.
  bool add(const MeterReading& reading, double max_step_s, bool same_owners = false);
  /// Settles every step, and starts afresh with the next reading.
  void finish();
  /// The oldest step, once it is settled.
  std::optional<MeteredStep> take();

  const MeterReading& last() const { return last_; }
  /// For a clock that was set: the last reading counts as made at this time.
  void set_clock(double time_s) { last_.time_s = time_s; }

  /// The counter's believed rise up to the last reading, if it rose then and no sample was lost.
  const std::optional<MeteredStep>& latest_rise() const { return latest_rise_; }

  /// Whether the readings have only repeated an earlier one for several of the counter's periods.
  bool is_frozen() const;

  /// What must outlast a restart.
  struct State {
    MeterReading last{};
    double counter_j = missing;  ///< The last good value.
    Energy held{};               ///< The time since then, without the counter.
    double period_s = missing;
  };
  State state() const;
  /// Returns whether that opened a step.
  bool restore(const State& state);

 private:
  struct Step : MeteredStep {
    double reading_j = missing;  ///< The counter at its end.
    double counted_j = missing;  ///< Its part of a rise.
    double from_w = missing;     ///< The two readings of power.
    double to_w = missing;
    bool repeats = false;  ///< Its reading is the one before, in counter and power.
    bool is_outage = false;
    bool same_owners = false;
    bool ends_rise = false;
  };
  /// What the open steps show, as far as they have been looked at.
  struct Scan {
    std::size_t steps = 0;
    double seconds = 0;
    double fresh_s = 0;  ///< Without outages and repeats.
    double expected_j = 0;
    double lowest_leap_j = missing;
    std::size_t odd_values = 0;
    double odd_j = missing;
    bool has_outage = false;
    bool stirred = false;  ///< The power moved while the counter did not.
  };

  void resolve();
  bool look_at(const Step& step);
  double most_w() const;
  bool follows(double reading_j);
  bool falls_short(const Step& step) const;
  void place_change(double rise_j);
  void skip_old_pages();
  void count(double rise_j);
  void give_up();
  void release(bool at_end);

  bool looks_ahead_;
  MeterReading last_;
  /// The steps that were taken, the settled ones, those that wait for a verdict on the counter, and
  /// the open ones. A deque would cost each of a daemon's boards half a kilobyte more.
  std::vector<Step> steps_;
  std::size_t taken_ = 0;
  std::size_t settled_ = 0;
  std::size_t closed_ = 0;
  std::size_t waiting_rises_ = 0;
  Scan scan_;
  Scan doubted_;  ///< Up to a value that may be from a cache, which the next one will show.
  double anchor_j_ = missing;  ///< The counter where the open steps begin.
  double stuck_j_ = missing;
  double period_s_ = missing;  ///< How long the counter takes to move, once it has been seen to.
  double lowest_w_ = missing;
  double highest_w_ = missing;
  CounterCheck check_;
  std::optional<MeteredStep> latest_rise_;
};

}  // namespace wattbridge::energy
