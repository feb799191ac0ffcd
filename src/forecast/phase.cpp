#include "forecast/phase.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/board/constants.hpp"
#include "model/power_limit.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::forecasting {
namespace {

/// The share of a logged limit from which a low clock is taken to be its doing.
constexpr double near_logged_limit = 0.85;
/// A card that picks its own top clock holds one within these shares of its boost clock.
constexpr double least_free_boost = 0.9;
constexpr double most_free_boost = 1.2;
constexpr double least_core_share = 0.2;
constexpr double idle_busy = 0.005;
/// On more boards, speed rises and each board's watts of work fall by these powers of their number.
/// No licensed set has one job on two numbers of the same board, so they are not fitted.
constexpr double boards_speed_power = 0.7;
constexpr double boards_watts_power = 0.2;
constexpr double no_limit_w = 1e9;

double limit_of(const Part& part, const PhaseReading& reading) {
  if (!is_missing(reading.limit_w))
    return std::max(reading.limit_w, reading.power_w / most_over_limit);
  return reading.power_w > most_over_limit * part.gpu.tdp_w ? reading.power_w : part.gpu.tdp_w;
}

double busy_share(const Part& part, const PhaseReading& reading) {
  if (const double busy = reading.activity.busy(); !is_missing(busy)) return busy;
  const double clock_share = std::fmin(reading.clock_mhz / part.top_mhz, 1);
  const double idle = part.idle_w(clock_share);
  const double work_w = part.constants->always_busy_share * part.gpu.tdp_w - part.idle_w(1);
  const double full = std::min(idle + work_w * clock_share * part.voltage_squared(clock_share),
                               near_logged_limit * limit_of(part, reading));
  return (reading.power_w - idle) / std::max(full - idle, 1.0);
}

/// What the TDP leaves for the cores of a board that uses this share of its bandwidth.
double core_budget_w(const Part& part, double bandwidth_used) {
  return std::max(part.gpu.tdp_w - part.idle_w(1) - part.memory_w * bandwidth_used,
                  least_core_share * part.gpu.tdp_w);
}

// The corner between a job's demand and its limit is a parabola in the logarithms, `width` each
// way.

double limited(double demand_w, double limit_w, double width) {
  const double excess = std::log(demand_w / limit_w);
  if (std::abs(excess) >= width) return std::min(demand_w, limit_w);
  return demand_w * std::exp(-square(excess + width) / (4 * width));
}

/// log(demand / limit), from how far the power is under the demand, in logarithms.
double excess_from_drop(double drop, double width) {
  return drop >= width ? drop : std::sqrt(4 * width * std::max(drop, 0.0)) - width;
}

}  // namespace

Phase::Phase(const Part& part, const PhaseReading& reading)
    : part_(&part),
      reading_(reading),
      logged_{reading.clock_mhz, limit_of(part, reading)},
      roofline_(reading.activity, busy_share(part, reading), part.machine_balance(),
                *part.constants),
      top_mhz_(std::fmax(part.top_mhz, reading.clock_mhz)) {
  const double watts = reading.power_w;
  const double share = watts / logged_.limit_w;
  const bool is_held =
      share > (is_missing(reading.limit_w) ? 1 - limit_tolerance : near_logged_limit);
  if (!is_held && part.boosts_freely() && reading.clock_mhz > least_free_boost * part.boost_mhz)
    top_mhz_ = reading.clock_mhz;
  // A clock that the limit forced was not chosen, and would rise with the limit.
  if (is_held || is_missing(reading.clock_mhz)) logged_.clock_mhz = top_mhz_;
  is_clock_assumed_ =
      is_missing(reading.clock_mhz) ||
      (reading.may_be_set_clock && reading.clock_mhz >= top_mhz_ && share > 1 - limit_tolerance);

  const double width = part.constants->corner_width;
  divide_power(is_clock_assumed_ ? top_mhz_ : reading.clock_mhz);
  if (is_clock_assumed_ && !is_idle()) {
    // The corner is symmetric, so the distance to the limit gives the demand.
    const double excess =
        std::min(-excess_from_drop(-std::log(share), width), part.constants->usual_excess);
    const double demand_w = logged_.limit_w * std::exp(excess);
    divide_power(within(at_clock(top_mhz_), watts * watts / demand_w).clock_mhz);
  }
  const double demand_w = at_clock(logged_.clock_mhz).power_w;
  const double drop = std::log(demand_w / watts);
  steadiness_ = demand_w * std::exp(-excess_from_drop(drop, width)) / logged_.limit_w;
  // A job that was not held back shows only that a limit acts no earlier than that.
  if (drop < 1e-9) steadiness_ = std::max(steadiness_, 1.0);
}

bool Phase::is_idle() const { return roofline_.busy() < idle_busy; }

double Phase::overshoot() const { return std::max(reading_.power_w / logged_.limit_w, 1.0); }

double Phase::first_binding_limit_w() const {
  return at_clock(logged_.clock_mhz).power_w *
         std::max(std::exp(part_->constants->corner_width) / steadiness_, 1.0);
}

double Phase::rest_w(double clock_mhz, double time) const {
  return part_->idle_w(clock_mhz / top_mhz_) + part_->memory_w * roofline_.bandwidth_used() / time;
}

void Phase::divide_power(double clock_mhz) {
  const double rest = rest_w(clock_mhz, 1);
  clock_mhz_ = clock_mhz;
  rest_scale_ = std::min(reading_.power_w * (1 - least_core_share * roofline_.busy()) / rest, 1.0);
  core_w_ = (reading_.power_w - rest_scale_ * rest) / part_->voltage_squared(clock_mhz / top_mhz_);
}

PhaseOutcome Phase::at_clock(double clock_mhz) const {
  const double slowdown = clock_mhz_ / clock_mhz;
  const double kernel_time = roofline_.kernel_time({.sm = slowdown});
  const double time = roofline_.whole_time(kernel_time);
  // The cores spend energy on each operation, and on each cycle of a kernel.
  const double energy = std::lerp(1.0, kernel_time / slowdown, part_->constants->stall_share) *
                        part_->voltage_squared(clock_mhz / top_mhz_);
  return {rest_scale_ * rest_w(clock_mhz, time) + core_w_ * energy / time, time, clock_mhz};
}

/// At the highest clock up to that of `free` that draws `most_w` at most, or else at the lowest.
PhaseOutcome Phase::within(const PhaseOutcome& free, double most_w) const {
  constexpr double precision = 1e-9;
  constexpr int most_steps = 30;
  if (free.power_w <= most_w * (1 + precision)) return free;
  PhaseOutcome under = at_clock(std::min(part_->lowest_mhz, free.clock_mhz));
  if (under.power_w >= most_w) return under;
  // False position, in which an end that stays put counts for less and less.
  PhaseOutcome over = free;
  PhaseOutcome next = under;
  double short_by = std::log(most_w / under.power_w);
  double over_by = std::log(over.power_w / most_w);
  for (int step = 0, side = 0; step < most_steps; ++step) {
    next = at_clock(std::lerp(under.clock_mhz, over.clock_mhz, short_by / (short_by + over_by)));
    const double miss = std::log(next.power_w / most_w);
    if (std::abs(miss) < precision) break;
    const int own_side = miss > 0 ? 1 : -1;
    (miss > 0 ? over : under) = next;
    (miss > 0 ? over_by : short_by) = std::abs(miss);
    if (std::exchange(side, own_side) == own_side) (miss > 0 ? short_by : over_by) /= 2;
  }
  return next;
}

PhaseOutcome Phase::at(const Setting& setting) const {
  const double limit_w = is_missing(setting.limit_w) ? logged_.limit_w : setting.limit_w;
  const double reach_mhz =
      part_->boosts_freely() ? std::max(top_mhz_, most_free_boost * part_->boost_mhz) : top_mhz_;
  const double highest_mhz =
      is_missing(setting.clock_mhz) ? logged_.clock_mhz : std::min(setting.clock_mhz, reach_mhz);
  const double most_w = limit_w * overshoot();
  if (is_idle()) {
    // An idle board stays as deeply asleep as it was.
    const double clock_mhz = std::min(highest_mhz, clock_mhz_);
    const double watts = reading_.power_w * part_->idle_w(clock_mhz / top_mhz_) /
                         part_->idle_w(clock_mhz_ / top_mhz_);
    return {watts, 1, clock_mhz, watts > most_w};
  }
  if (limit_w == logged_.limit_w && highest_mhz == logged_.clock_mhz)
    return {reading_.power_w, 1, clock_mhz_};
  const PhaseOutcome free = at_clock(highest_mhz);
  // A clock that the job is known to hold under this limit is not cut short by the round corner.
  const double held_w = limit_w >= logged_.limit_w ? reading_.power_w : 0;
  const double allowed_w = std::max(
      limited(free.power_w, steadiness_ * limit_w, part_->constants->corner_width), held_w);
  PhaseOutcome outcome = within(free, std::min(allowed_w, most_w));
  outcome.over_limit = outcome.power_w > 1.001 * most_w;
  return outcome;
}

PhaseReading Phase::shifted(const Shift& shift) const {
  PhaseReading reading = reading_;
  for (std::size_t k = 0; k < reading.activity.shares.size(); ++k)
    reading.activity.shares[k] = std::min(reading.activity[k] * shift.factors[k], 1.0);
  reading.link_gbs /= shift.time;
  reading.may_be_set_clock = false;
  return reading;
}

PhaseElsewhere Phase::elsewhere(const Setting& setting) const {
  const PhaseOutcome outcome = at(setting);
  PhaseReading reading = shifted(roofline_.shift({.sm = clock_mhz_ / outcome.clock_mhz}));
  reading.power_w = outcome.power_w;
  reading.clock_mhz = outcome.clock_mhz;
  reading.limit_w = is_missing(setting.limit_w) ? logged_.limit_w : setting.limit_w;
  return {reading, outcome.time};
}

Slowdown Phase::slowdown_on(const Part& there, double clock_mhz) const {
  const Part& here = *part_;
  const PhysicsConstants& constants = *here.constants;
  const double cycles = clock_mhz_ / clock_mhz;
  const double sm_reach = here.sm_reach / there.sm_reach;
  const PerPipe reach = {sm_reach, 1, here.tensor_reach / there.tensor_reach};
  Slowdown slowdown;
  for (std::size_t k = 0; k < slowdown.pipes.size(); ++k) {
    const double rates = here.tflops_per_mhz[k] / there.tflops_per_mhz[k];
    slowdown.pipes[k] = is_missing(rates) ? slowdown.pipes[0] : cycles * rates * reach[k];
  }
  const double by_count = cycles * sm_reach * here.gpu.sm_count / there.gpu.sm_count;
  slowdown.memory =
      here.gpu.bandwidth_gbs * here.memory_reach / (there.gpu.bandwidth_gbs * there.memory_reach);
  const PerPipe& pipes = roofline_.pipes();
  // Half of the work whose pipes nobody counted is taken to be for the tensor cores.
  const double in_pipes = std::accumulate(pipes.begin(), pipes.end(), 0.0);
  const double tensor_use = in_pipes > 0 ? pipes[2] / in_pipes : 0.5;
  slowdown.sm = by_count * std::pow(slowdown.pipes[0] / by_count, constants.fp32_power) *
                std::pow(slowdown.pipes[2] / by_count, constants.tensor_power * tensor_use);
  const auto on_link = [&](const Part& part) {
    return square(reading_.link_gbs / part.gpu.link_gbs.value_or(missing));
  };
  slowdown.waiting = std::sqrt(std::fmax(on_link(there) - std::fmax(on_link(here), 0), 0));
  return slowdown;
}

PhaseElsewhere Phase::moved(const Part& there, const Setting& setting) const {
  const Part& here = *part_;
  const PhysicsConstants& constants = *here.constants;
  const double limit_w = is_missing(setting.limit_w) ? there.gpu.tdp_w : setting.limit_w;
  if (is_idle()) {
    const double share = clock_mhz_ / top_mhz_;
    const bool is_asleep = reading_.power_w < std::sqrt(here.asleep_w() * here.idle_w(1));
    PhaseReading reading = reading_;
    reading.power_w *=
        is_asleep ? there.asleep_w() / here.asleep_w() : there.idle_w(share) / here.idle_w(share);
    reading.clock_mhz = share * there.top_mhz;
    reading.limit_w = limit_w;
    return {reading};
  }
  // From the top clock here to the top clock there, with no limit on either.
  const PhaseOutcome free = at_clock(top_mhz_);
  const Slowdown slowdown = slowdown_on(there, there.top_mhz);
  const Shift shift = roofline_.shift(slowdown);
  const double chips = chips_differ(here, there);
  const double used = roofline_.bandwidth_used();
  const double core_w =
      (free.power_w - rest_scale_ * rest_w(top_mhz_, free.time)) * there.energy_factor /
      here.energy_factor *
      std::pow(there.gpu.process_nm / here.gpu.process_nm, constants.process_power) *
      std::pow(core_budget_w(there, used) / core_budget_w(here, used),
               constants.tdp_power * chips) *
      std::pow(free.time / shift.time, std::lerp(1.0, constants.speed_power, chips));
  const double memory_w = there.memory_w * used * slowdown.memory / shift.time;
  // The same chip idles as it did, whatever its board's TDP. And a board that draws less than its
  // datasheet suggests says only so much about another.
  const double idle_w =
      std::lerp(here.idle_w(1) - here.idle.memory + there.idle.memory, there.idle_w(1), chips);
  PhaseReading reading = shifted(shift);
  reading.power_w = core_w + std::pow(rest_scale_, 1 - chips / 2) * (idle_w + memory_w);
  reading.clock_mhz = there.top_mhz;
  reading.limit_w = no_limit_w;

  Phase unlimited(there, reading);
  unlimited.steadiness_ = steadiness_;
  PhaseElsewhere result = unlimited.elsewhere({setting.clock_mhz, limit_w});
  result.time *= shift.time;
  return result;
}

PhaseElsewhere Phase::spread(double boards_ratio) const {
  if (is_idle()) return {reading_};
  const double time = std::pow(boards_ratio, -boards_speed_power * roofline_.busy());
  const double idle_w = rest_scale_ * part_->idle_w(clock_mhz_ / top_mhz_);
  Shift shift{.time = time};
  shift.factors.shares.fill(1 / (boards_ratio * time));
  for (const auto k : {Activity::engine, Activity::gpu_util}) shift.factors.shares[k] = 1;
  PhaseReading reading = shifted(shift);
  reading.power_w =
      std::min(idle_w + (reading_.power_w - idle_w) * std::pow(boards_ratio, -boards_watts_power),
               logged_.limit_w * overshoot());
  return {reading, time};
}

}  // namespace wattbridge::forecasting
