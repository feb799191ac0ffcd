#include "energy/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/columns.hpp"

namespace wattbridge::energy {
namespace {

// dcgm-exporter collects every 30 s by default, and some run it at 60 s.
constexpr double longest_stall_s = 75;

double square(double value) { return value * value; }

/// The energy between two readings, without the counter.
Tally integrate(const MeterReading& from, const MeterReading& to, double max_step_s) {
  const double seconds = to.time_s - from.time_s;
  if (seconds > max_step_s) return {.gap_s = seconds};

  if (!is_missing(from.power_w) && !is_missing(to.power_w)) {
    // Half the squared change estimates the variance of what happens between readings.
    return {.seconds = seconds,
            .power_j = (from.power_w + to.power_w) / 2 * seconds,
            .noise_j2 = square((to.power_w - from.power_w) * seconds) / 2};
  }
  if (!is_missing(to.model_w)) {
    // Counters average over the time before their row, so no trapezoid is needed.
    const double joules = to.model_w * seconds;
    return {.seconds = seconds,
            .model_j = joules,
            .systematic_j = joules * to.systematic_sd,
            .noise_j2 = square(joules * to.noise_sd)};
  }
  const double one_end_j = std::fmax(from.power_w, to.power_w) * seconds;
  if (is_missing(one_end_j)) return {.gap_s = seconds};
  return {.seconds = seconds, .power_j = one_end_j, .noise_j2 = square(one_end_j / 4)};
}

Tally counted(const Tally& held, double joules) {
  return {.seconds = held.seconds + held.gap_s, .counter_j = joules};
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  seconds += other.seconds;
  gap_s += other.gap_s;
  counter_j += other.counter_j;
  power_j += other.power_j;
  model_j += other.model_j;
  systematic_j += other.systematic_j;
  noise_j2 += other.noise_j2;
  return *this;
}

MeterStep Meter::advance(const MeterReading& reading, double max_step_s) {
  if (!is_missing(last.time_s)) held += integrate(last, reading, max_step_s);
  held_outage |= reading.time_s - last.time_s > max_step_s;
  last = reading;
  const double span_s = held.seconds + held.gap_s;

  if (is_missing(reading.energy_j) || reading.energy_j == counter_j) {
    if (anchored && span_s <= longest_stall_s) return {};
    anchored = held_outage = false;
    return {.tally = std::exchange(held, {})};
  }

  static const double max_watts = find_column(column::power)->max;
  const double rise = reading.energy_j - std::exchange(counter_j, reading.energy_j);
  // A counter that falls and is back at once was misread, and its return is no energy.
  const bool returned = reading.energy_j >= before_reset_j && rise > before_reset_j / 2;
  const bool reset = rise < 0 || rise > max_watts * (span_s + longest_stall_s) || returned;
  before_reset_j = rise < 0 ? reading.energy_j - rise : missing;

  const bool usable = std::exchange(anchored, true) && !reset;
  counting = usable;
  const Tally fallback = std::exchange(held, {});
  const bool outage = std::exchange(held_outage, false);
  if (usable) return {.tally = counted(fallback, rise), .bridged = outage};
  return {.tally = fallback, .counter_reset = reset};
}

MeterStep Meter::finish() {
  // A working counter that repeats at the end was as late at the start, so the two cancel.
  const bool repeats = anchored && counting && last.energy_j == counter_j && !held_outage;
  const MeterStep step{.tally = repeats ? counted(held, 0) : held};
  *this = {};
  return step;
}

}  // namespace wattbridge::energy
