#include "forecast/phase.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace wattbridge::forecasting {
namespace {

/// Sensors read up to this far above a limit that holds. Any more shows that the limit was higher.
constexpr double most_overshoot = 1.1;
/// The share of its limit from which a board may be held by it. It is higher for an assumed limit.
constexpr double near_logged_limit = 0.85;
constexpr double near_default_limit = 0.97;
/// With no counters, a job that draws this share of the limit counts as always busy.
constexpr double always_busy_share = 0.8;
constexpr double least_core_share = 0.2;
constexpr double idle_busy = 0.005;
/// How much the rest of a kernel follows the FP32 rate, as against the number of SMs.
constexpr double fp32_weight = 0.25;

double limit_of(const Part& part, const PhaseReading& reading) {
  if (!is_missing(reading.limit_w))
    return std::max(reading.limit_w, reading.power_w / most_overshoot);
  return reading.power_w > most_overshoot * part.gpu.tdp_w ? reading.power_w : part.gpu.tdp_w;
}

/// A clock that the limit forced was not chosen, and would rise with the limit.
double allowed_clock(const Part& part, const PhaseReading& reading) {
  const double near = is_missing(reading.limit_w) ? near_default_limit : near_logged_limit;
  const bool held = reading.power_w > near * limit_of(part, reading);
  return held || is_missing(reading.clock_mhz) ? std::fmax(part.top_mhz, reading.clock_mhz)
                                               : reading.clock_mhz;
}

double busy_share(const Part& part, const PhaseReading& reading) {
  if (const double busy = reading.activity.busy(); !is_missing(busy)) return busy;
  const double idle = part.idle_w(part.top_mhz);
  const double full = always_busy_share * std::min(limit_of(part, reading), part.gpu.tdp_w);
  return (reading.power_w - idle) / std::max(full - idle, 1.0);
}

/// A limit cuts the peaks of a job whose mean is below it, so the corner between the two is round.
/// A log with no clock does not show where the limit began to act, which makes it rounder.
double corner_sharpness(const PhaseReading& reading) {
  return is_missing(reading.clock_mhz) ? 5 : 12;
}

}  // namespace

Phase::Phase(const Part& part, const PhaseReading& reading)
    : reading_(reading),
      logged_{&part, allowed_clock(part, reading), limit_of(part, reading)},
      roofline_(reading.activity, busy_share(part, reading), part.machine_balance()) {
  // At the limit itself the demand could be anything.
  constexpr double highest_telling_share = 0.95;
  const double watts = reading.power_w;
  const double share = std::min(watts / logged_.limit_w, highest_telling_share);
  const double sharpness = corner_sharpness(reading);
  demand_w_ = watts * std::pow(1 - std::pow(share, sharpness), -1 / sharpness);
  if (is_missing(reading.clock_mhz)) {
    divide_power(part.top_mhz);
    divide_power(within(part, part.top_mhz, watts * watts / demand_w_).clock_mhz);
  } else {
    divide_power(reading.clock_mhz);
  }
}

double Phase::overshoot() const { return std::max(reading_.power_w / logged_.limit_w, 1.0); }

void Phase::divide_power(double clock_mhz) {
  const Part& part = *logged_.part;
  const double rest_w = part.idle_w(clock_mhz) + part.memory_w * roofline_.bandwidth_used();
  clock_mhz_ = clock_mhz;
  rest_scale_ =
      std::min(reading_.power_w * (1 - least_core_share * roofline_.busy()) / rest_w, 1.0);
  core_w_ = reading_.power_w - rest_scale_ * rest_w;
}

PhaseOutcome Phase::at_clock(const Part& part, double clock_mhz) const {
  const Part& here = *logged_.part;
  const double cycles = clock_mhz_ / clock_mhz;
  Slowdown slowdown{.sm = cycles};
  double rest_scale = rest_scale_;
  if (&part != &here) {
    for (std::size_t k = 0; k < slowdown.pipes.size(); ++k) {
      const double rates = here.tflops_per_mhz[k] / part.tflops_per_mhz[k];
      slowdown.pipes[k] = is_missing(rates) ? slowdown.pipes[0] : cycles * rates;
    }
    const double by_count = cycles * here.gpu.sm_count / part.gpu.sm_count;
    slowdown.sm = by_count * std::pow(slowdown.pipes[0] / by_count, fp32_weight);
    slowdown.memory = here.gpu.bandwidth_gbs / part.gpu.bandwidth_gbs;
    // A board that draws less than its datasheet suggests says only so much about another part.
    rest_scale = std::sqrt(rest_scale_);
  }
  const double time = roofline_.whole_time(roofline_.kernel_time(slowdown));
  const double memory_w = part.memory_w * roofline_.bandwidth_used() * slowdown.memory / time;
  // An operation's energy goes with the feature size and the square of the voltage.
  const double core_energy = part.gpu.process_nm / here.gpu.process_nm *
                             part.voltage_squared(clock_mhz) / here.voltage_squared(clock_mhz_);
  return {rest_scale * (part.idle_w(clock_mhz) + memory_w) + core_w_ * core_energy / time, time,
          clock_mhz};
}

PhaseOutcome Phase::within(const Part& part, double highest_mhz, double most_w) const {
  constexpr double rounding = 1 + 1e-9;
  constexpr int halvings = 16;
  if (const PhaseOutcome free = at_clock(part, highest_mhz); free.power_w <= most_w * rounding) {
    return free;
  }
  PhaseOutcome fits = at_clock(part, std::min(part.lowest_mhz, highest_mhz));
  for (int step = 0; step < halvings && fits.power_w <= most_w; ++step) {
    const PhaseOutcome middle = at_clock(part, std::midpoint(fits.clock_mhz, highest_mhz));
    if (middle.power_w <= most_w) {
      fits = middle;
    } else {
      highest_mhz = middle.clock_mhz;
    }
  }
  return fits;
}

double Phase::limited(double demand_w, double limit_w) const {
  const double sharpness = corner_sharpness(reading_);
  return demand_w * std::pow(1 + std::pow(demand_w / limit_w, sharpness), -1 / sharpness);
}

PhaseOutcome Phase::at(const Setting& setting) const {
  const Part& part = *setting.part;
  const double limit_w = is_missing(setting.limit_w) ? logged_.limit_w : setting.limit_w;
  double highest_mhz = is_missing(setting.clock_mhz) ? logged_.clock_mhz : setting.clock_mhz;
  if (roofline_.busy() < idle_busy) {
    // An idle board stays as deeply asleep as it was.
    const Part& here = *logged_.part;
    highest_mhz = std::min(highest_mhz, clock_mhz_ * part.boost_mhz / here.boost_mhz);
    const double watts = reading_.power_w * part.idle_w(highest_mhz) / here.idle_w(clock_mhz_);
    return {watts, 1, highest_mhz, watts > limit_w * overshoot()};
  }
  // As a ratio to what was logged, so that the logged setting gives the logged figures.
  const double demand_w = demand_w_ * at_clock(part, highest_mhz).power_w / reading_.power_w;
  const double allowed_w =
      reading_.power_w * limited(demand_w, limit_w) / limited(demand_w_, logged_.limit_w);
  PhaseOutcome outcome = within(part, highest_mhz, std::min(allowed_w, limit_w * overshoot()));
  outcome.over_limit = outcome.power_w > 1.001 * limit_w * overshoot();
  return outcome;
}

}  // namespace wattbridge::forecasting
