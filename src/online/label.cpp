#include "online/label.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattbridge::online {
namespace {

// After this long, equal values are a steady board, and the counters no longer cover the step.
constexpr double longest_period_s = 75;
constexpr double most_periods = 20;
// As shares of a counter's full scale, and of the power.
constexpr double least_change = 0.1;
constexpr double most_disagreement = 0.05;

bool same(double a, double b) { return a == b || (is_missing(a) && is_missing(b)); }

energy::Owner first_owner(const energy::Snapshot& snapshot) {
  return snapshot.tenants.empty() ? energy::Owner() : snapshot.tenants.front().owner;
}

}  // namespace

std::optional<Label> Labeller::next(const energy::Snapshot& snapshot, const energy::Meter& meter) {
  const double poll_s = snapshot.time_s - std::exchange(polled_s_, snapshot.time_s);
  if (repeats(snapshot) || meter.is_frozen()) return {};

  const bool changed = follows_change(snapshot);
  // With one reading only, work that never holds still is all there is to learn from.
  bool is_mixed = changed && !followed_change_;
  double watts = snapshot.power_w;
  // A longer rise holds more than these counters describe.
  if (const auto& rise = meter.latest_rise();
      rise && rise->start_s >= time_s_ && rise->energy.seconds < longest_period_s) {
    watts = rise->energy.counter_j / collection_period(rise->energy.seconds, poll_s);
    is_mixed = changed && !(std::abs(snapshot.power_w / watts - 1) < most_disagreement);
  }
  followed_change_ = changed;
  time_s_ = snapshot.time_s;
  power_w_ = snapshot.power_w;
  energy_j_ = snapshot.energy_j;
  counters_.values = snapshot.counters.values;
  owner_ = first_owner(snapshot);
  if (is_mixed || is_missing(watts) || is_missing(counters_.activity())) return {};
  return Label{.counters = snapshot.counters, .watts = watts};
}

bool Labeller::repeats(const energy::Snapshot& snapshot) const {
  return snapshot.time_s - time_s_ < longest_period_s && same(snapshot.power_w, power_w_) &&
         same(snapshot.energy_j, energy_j_) &&
         same(snapshot.counters.activity(), counters_.activity());
}

bool Labeller::follows_change(const energy::Snapshot& snapshot) const {
  for (std::size_t k = 0; k < counter_count; ++k) {
    const ColumnSpec& spec = counter_specs()[k];
    const double change = std::abs(snapshot.counters.values[k] - counters_.values[k]);
    const bool is_share = spec.unit == Unit::ratio || spec.unit == Unit::percent;
    if (is_share && change > least_change * spec.full_scale) return true;
  }
  return !is_missing(time_s_) && first_owner(snapshot) != owner_;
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
