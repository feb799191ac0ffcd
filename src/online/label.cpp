#include "online/label.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattbridge::online {
namespace {

// After this long, equal values are a steady board, and the counters no longer cover the step.
constexpr double longest_period_s = 75;
constexpr double most_periods = 20;

bool same(double a, double b) { return a == b || (is_missing(a) && is_missing(b)); }

}  // namespace

std::optional<Label> Labeller::next(const energy::Snapshot& snapshot, const energy::Meter& meter) {
  const double poll_s = snapshot.time_s - std::exchange(polled_s_, snapshot.time_s);
  if (repeats(snapshot)) return {};

  double watts = snapshot.power_w;
  // A longer rise holds more than these counters describe.
  if (const auto& rise = meter.latest_rise();
      rise && rise->start_s >= time_s_ && rise->energy.seconds < longest_period_s) {
    watts = rise->energy.counter_j / collection_period(rise->energy.seconds, poll_s);
  }
  time_s_ = snapshot.time_s;
  power_w_ = snapshot.power_w;
  energy_j_ = snapshot.energy_j;
  activity_ = snapshot.counters.activity();
  if (is_missing(watts) || is_missing(activity_)) return {};
  return Label{.counters = snapshot.counters, .watts = watts};
}

bool Labeller::repeats(const energy::Snapshot& snapshot) const {
  return snapshot.time_s - time_s_ < longest_period_s && same(snapshot.power_w, power_w_) &&
         same(snapshot.energy_j, energy_j_) && same(snapshot.counters.activity(), activity_);
}

/// An exporter does not say when it collected, so a change is seen up to one poll late. Its period
/// is steady, though, and the mean of the periods seen finds it.
double Labeller::collection_period(double seen_s, double poll_s) {
  const bool polled_in_between = seen_s > 1.5 * poll_s;
  if (!polled_in_between || !(std::abs(seen_s - period_s_) < 1.5 * poll_s)) {
    period_s_ = seen_s;
    periods_ = 0;
  }
  periods_ = std::min(periods_ + 1, most_periods);
  period_s_ += (seen_s - period_s_) / periods_;
  return period_s_;
}

}  // namespace wattbridge::online
