#include "forecast/job.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace wattbridge::forecasting {
namespace {

// Standard deviations of logarithms.

/// For each e-fold of the clock. Most of the power's change is near the top, hence a root there.
constexpr double clock_power_sd = 0.11;
constexpr double clock_time_sd = 0.22;
/// Under a limit the clock is itself a forecast.
constexpr double limit_time_sd = 0.24;
constexpr double part_power_sd = 0.35;
constexpr double part_time_sd = 0.22;
/// On another part, more for a job that is always busy, and for each e-fold of its time.
constexpr double part_time_growth = 0.15;
/// FP64 rates differ 32-fold between parts of one FP32 rate.
constexpr double unknown_rate_sd = 2;
/// What a log without the counters of the pipes and memory adds to the error of time.
constexpr double uncounted_factor = 1.2;

constexpr double peak_level = 0.95;
constexpr double noticeable_share = 0.05;

/// The share of the kernels' time in pipes whose rate either part lacks.
double unrated_share(const Job& job, const Part& there) {
  if (&there == job.part) return 0;
  return job.busy_mean([&](const Phase& phase) {
    double share = 0;
    for (std::size_t k = 0; k < there.tflops_per_mhz.size(); ++k) {
      const bool lacking = is_missing(there.tflops_per_mhz[k] * job.part->tflops_per_mhz[k]);
      share += lacking ? phase.roofline().pipes()[k] : 0;
    }
    return share;
  });
}

void add_errors(const Job& job, const Setting& asked, Outcome& outcome) {
  const bool moves = asked.part != job.part;
  const double start_mhz =
      moves ? asked.part->top_mhz : job.busy_mean(std::mem_fn(&Phase::clock_mhz));
  const double clock_change = std::abs(std::log(outcome.clock_mhz / start_mhz));
  const bool by_limit = !moves && std::abs(asked.limit_w - job.complete({job.part}).limit_w) > 1;
  outcome.power.sd = repeat_sd + clock_power_sd * std::sqrt(by_limit ? std::abs(outcome.power.mean)
                                                                     : clock_change);
  outcome.time.sd = repeat_sd + (by_limit ? limit_time_sd : clock_time_sd) * clock_change;
  if (moves) {
    double busy = 0;
    for (std::size_t k = 0; k < job.phases.size(); ++k) {
      busy += job.time_shares[k] * job.phases[k].roofline().busy();
    }
    const double unrated = unrated_share(job, *asked.part);
    outcome.assumed_rate = unrated > noticeable_share;
    outcome.power.sd = std::hypot(outcome.power.sd, part_power_sd);
    outcome.time.sd = std::hypot(
        outcome.time.sd, part_time_sd + part_time_growth * (busy + std::abs(outcome.time.mean)),
        unknown_rate_sd * unrated);
  }
  if (!job.has_counters(Activity::sm)) {
    outcome.time.sd = std::lerp(repeat_sd, outcome.time.sd, uncounted_factor);
  }
}

/// From pairs of watts and the time at them.
double peak_w(std::vector<std::pair<double, double>> stretches, double whole_time) {
  std::ranges::sort(stretches);
  double below = 0;
  for (const auto& [watts, time] : stretches) {
    below += time;
    if (below >= peak_level * whole_time) return watts;
  }
  return stretches.back().first;
}

}  // namespace

bool Job::has_counters(Activity::Counter first) const {
  return std::ranges::any_of(phases, [&](const Phase& phase) {
    return !is_missing(phase.reading().activity.highest(first));
  });
}

double Job::logged_clock_mhz() const {
  return busy_mean([](const Phase& phase) { return phase.reading().clock_mhz; });
}

double Job::logged_limit_w() const {
  return busy_mean([](const Phase& phase) { return phase.reading().limit_w; });
}

Setting Job::complete(Setting setting) const {
  if (is_missing(setting.clock_mhz)) {
    setting.clock_mhz = busy_mean([](const Phase& phase) { return phase.logged().clock_mhz; });
  }
  if (is_missing(setting.limit_w)) {
    setting.limit_w = busy_mean([](const Phase& phase) { return phase.logged().limit_w; });
  }
  return setting;
}

Outcome Job::at(const Setting& setting) const {
  Outcome outcome;
  double time = 0;
  double energy = 0;
  double squares = 0;
  double busy_time = 0;
  double cycles = 0;
  double time_over_limit = 0;
  std::vector<std::pair<double, double>> stretches;
  for (std::size_t k = 0; k < phases.size(); ++k) {
    const PhaseOutcome there = phases[k].at(setting);
    const double own_time = time_shares[k] * there.time;
    time += own_time;
    energy += own_time * there.power_w;
    squares += own_time * there.power_w * there.power_w;
    busy_time += own_time * phases[k].roofline().busy();
    cycles += own_time * phases[k].roofline().busy() * there.clock_mhz;
    time_over_limit += there.over_limit ? own_time : 0;
    stretches.emplace_back(there.power_w, own_time);
  }
  outcome.power.mean = std::log(energy / time / power_w);
  outcome.time.mean = std::log(time);
  outcome.clock_mhz = cycles / busy_time;
  const double mean_w = energy / time;
  if (is_series) {
    outcome.peak_to_mean = std::max(peak_w(std::move(stretches), time) / mean_w, 1.0);
  } else {
    outcome.spread = std::sqrt(std::max(squares / time / (mean_w * mean_w) - 1, 0.0));
  }
  outcome.overshoot = busy_mean(std::mem_fn(&Phase::overshoot));
  outcome.over_limit = time_over_limit > noticeable_share * time;
  add_errors(*this, setting, outcome);
  return outcome;
}

}  // namespace wattbridge::forecasting
