#include "online/label.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattbridge::online {
namespace {

// After this long, equal values are a steady board, and the counters no longer cover the step.
constexpr double longest_period_s = 75;
constexpr double most_periods = 20;
constexpr double fading = 0.9;
constexpr double largest_disagreement = 1.25;

bool same(double a, double b) { return a == b || (is_missing(a) && is_missing(b)); }

}  // namespace

std::optional<Label> Labeller::next(const energy::Snapshot& snapshot) {
  const double poll_s = snapshot.time_s - std::exchange(polled_s_, snapshot.time_s);
  if (repeats(snapshot)) return {};

  const double from_counter = counter_watts(snapshot, poll_s);
  const double watts = is_missing(from_counter) ? snapshot.power_w : from_counter;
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

double Labeller::counter_watts(const energy::Snapshot& snapshot, double poll_s) {
  static const ColumnSpec& power = *find_column(column::power);
  const double seen_s = snapshot.time_s - time_s_;
  if (!(seen_s > 0 && seen_s < longest_period_s)) return missing;
  const double watts = (snapshot.energy_j - energy_j_) / collection_period(seen_s, poll_s);
  if (!(watts >= power.min && watts <= power.max)) return missing;
  if (is_missing(snapshot.power_w)) return watts;

  counter_sum_ = fading * counter_sum_ + watts;
  gauge_sum_ = fading * gauge_sum_ + snapshot.power_w;
  const double disagreement = std::max(counter_sum_ / gauge_sum_, gauge_sum_ / counter_sum_);
  return disagreement < largest_disagreement ? watts : missing;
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
