#include "energy/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "numeric/statistics.hpp"

namespace wattbridge::energy {
namespace {

// dcgm-exporter collects every 30 s by default, and some run it at 60 s.
constexpr double longest_stall_s = 75;
// A counter that is not back after this many strange values has started anew.
constexpr std::size_t most_odd_values = 3;
// Where nothing says what a board may draw, it may be the largest that is made.
constexpr double largest_board_w = 1500;
constexpr std::size_t most_waiting_steps = 4096;
// Two powers differ by more than noise if one is below this share of the other.
constexpr double clearly_less = 0.8;

/// The energy between two readings, without the counter.
Energy integrate(const MeterReading& from, const MeterReading& to, double max_step_s) {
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

double length(const MeteredStep& step) { return step.energy.seconds + step.energy.gap_s; }

/// Moves the boundary between two adjacent steps back to `time_s`.
void hand_over(MeteredStep& earlier, MeteredStep& later, double time_s) {
  if (!(time_s < earlier.end_s)) return;
  const double kept = (time_s - earlier.start_s) / (earlier.end_s - earlier.start_s);
  later.energy += earlier.energy.part(1 - kept);
  earlier.energy = earlier.energy.part(kept);
  earlier.end_s = later.start_s = time_s;
}

}  // namespace

double Energy::margin_j() const { return z_90 * std::hypot(systematic_j, std::sqrt(noise_j2)); }

Energy& Energy::operator+=(const Energy& other) {
  seconds += other.seconds;
  gap_s += other.gap_s;
  counter_j += other.counter_j;
  power_j += other.power_j;
  model_j += other.model_j;
  systematic_j += other.systematic_j;
  noise_j2 += other.noise_j2;
  return *this;
}

Energy Energy::part(double share) const {
  return {share * seconds, share * gap_s,        share * counter_j, share * power_j,
          share * model_j, share * systematic_j, share * noise_j2};
}

bool Meter::add(const MeterReading& reading, double max_step_s, bool same_owners) {
  const MeterReading from = std::exchange(last_, reading);
  latest_rise_.reset();
  lowest_w_ = std::fmin(lowest_w_, reading.power_w);
  highest_w_ = std::fmax(highest_w_, reading.power_w);
  if (is_missing(from.time_s)) {
    anchor_j_ = reading.energy_j;
    return false;
  }
  const Step step = {{from.time_s, reading.time_s, integrate(from, reading, max_step_s)},
                     /*reading_j=*/reading.energy_j == stuck_j_ ? missing : reading.energy_j,
                     /*counted_j=*/missing,
                     from.power_w,
                     reading.power_w,
                     /*repeats=*/!is_missing(period_s_) && reading.energy_j == from.energy_j &&
                         !(std::abs(reading.power_w - from.power_w) > 0),
                     /*is_outage=*/reading.time_s - from.time_s > max_step_s,
                     same_owners};
  if (same_owners && step.repeats && !step.is_outage && scan_.seconds > longest_stall_s &&
      steps_.back().repeats && !steps_.back().is_outage) {
    steps_.back().end_s = step.end_s;
    steps_.back().energy += step.energy;
    look_at(step);
    return false;
  }
  steps_.push_back(step);
  resolve();
  release(false);
  if (!check_.is_believable(true)) latest_rise_.reset();
  return true;
}

void Meter::resolve() {
  while (closed_ + scan_.steps < steps_.size()) {
    const Step& step = steps_[closed_ + scan_.steps++];
    if (look_at(step)) {
      count(step.reading_j - anchor_j_);
    } else if (is_missing(anchor_j_) || scan_.odd_values == most_odd_values ||
               (scan_.stirred ? scan_.seconds : scan_.fresh_s) > longest_stall_s) {
      give_up();
    }
  }
}

/// Adds a step to the scan, and returns whether its reading closes the open ones.
bool Meter::look_at(const Step& step) {
  scan_.seconds += length(step);
  scan_.expected_j += step.energy.power_j;
  scan_.has_outage |= step.is_outage;
  if (!step.repeats && !step.is_outage) scan_.fresh_s += length(step);
  if (step.reading_j == anchor_j_) {
    scan_.stirred |= !step.repeats && !step.is_outage && scan_.odd_values == 0;
    return false;
  }
  if (is_missing(step.reading_j - anchor_j_) || step.reading_j == scan_.odd_j) return false;
  if (!follows(step.reading_j)) {
    ++scan_.odd_values;
  } else if (doubted_.steps == 0 && falls_short(step)) {
    doubted_ = scan_;
  } else {
    return true;
  }
  scan_.odd_j = step.reading_j;
  return false;
}

/// The first page after an outage or a freeze may have been collected at any time during it.
bool Meter::falls_short(const Step& step) const {
  return (scan_.has_outage || is_frozen()) &&
         step.reading_j - anchor_j_ <
             clearly_less * std::fmin(step.from_w, step.to_w) * scan_.seconds;
}

bool Meter::is_frozen() const {
  return !scan_.stirred && scan_.seconds - scan_.fresh_s > 5 * period_s_ + 5;
}

double Meter::most_w() const {
  return std::fmax(is_missing(last_.rated_w) ? largest_board_w : 2 * last_.rated_w, 2 * highest_w_);
}

bool Meter::follows(double reading_j) {
  const double rise_j = reading_j - anchor_j_;
  // The last good value may have been one period old when it was read.
  const double age_s = is_missing(period_s_) ? longest_stall_s : std::max(period_s_, 1.0);
  if (rise_j > most_w() * (scan_.seconds + age_s) || reading_j >= scan_.lowest_leap_j) {
    scan_.lowest_leap_j = std::fmin(scan_.lowest_leap_j, reading_j);
    return false;
  }
  // A counter that restarted unseen and has passed its old value shows less than any board draws.
  const double least_w = std::fmin(lowest_w_ / 2, std::fmax(last_.rated_w, highest_w_) / 20);
  if (scan_.has_outage && rise_j < least_w * (scan_.seconds - age_s)) return false;
  // One that was seen to restart may pass its old value during the outage.
  const double restarted_j = most_w() * (scan_.fresh_s + age_s);
  if (scan_.has_outage && scan_.odd_j < std::min(restarted_j, anchor_j_ / 4) &&
      reading_j < most_w() * (scan_.seconds + age_s))
    return false;
  return rise_j > (scan_.odd_values > 0 ? scan_.expected_j / 4 : 0);
}

/// Where a page was repeated and the next has another power, the rise says when that changed. The
/// time from then on goes to the last step, since its reading is the one that describes it.
void Meter::place_change(double rise_j) {
  const auto first = steps_.begin() + static_cast<std::ptrdiff_t>(closed_);
  const auto last = first + static_cast<std::ptrdiff_t>(scan_.steps - 1);
  const auto [least_w, most_w] = std::minmax(last->from_w, last->to_w);
  const double mean_w = rise_j / scan_.seconds;
  const bool lies_between = mean_w > clearly_less * least_w && clearly_less * mean_w < most_w;
  if (first == last || scan_.has_outage || !(least_w < clearly_less * most_w) || !lies_between ||
      !std::all_of(first, last,
                   [](const Step& step) { return step.repeats && step.same_owners; })) {
    return;
  }
  const double change_s =
      last->end_s - scan_.seconds * (mean_w - last->from_w) / (last->to_w - last->from_w);
  if (change_s >= last->start_s) return;
  for (auto step = last; step != first;) {
    --step;
    hand_over(*step, *last, std::max(change_s, step->start_s));
  }
  last->energy = {.seconds = length(*last), .power_j = last->to_w * length(*last)};
}

/// A page with an earlier value of the counter also has earlier owners.
void Meter::skip_old_pages() {
  for (std::size_t k = closed_; k + 1 < closed_ + scan_.steps; ++k) {
    Step& step = steps_[k];
    if (step.reading_j < anchor_j_ && !step.is_outage) hand_over(step, steps_[k + 1], step.start_s);
  }
}

/// Spreads a rise of the counter over the steps that have been scanned.
void Meter::count(double rise_j) {
  if (scan_.odd_values > 0) skip_old_pages();
  if (scan_.steps > 1 && check_.is_believable(true)) place_change(rise_j);
  doubted_ = {};
  const auto first = steps_.begin() + static_cast<std::ptrdiff_t>(closed_);
  const auto end = first + static_cast<std::ptrdiff_t>(scan_.steps);
  const auto weight = [&](const Step& step) {
    return step.energy.joules() + step.energy.gap_s * rise_j / scan_.seconds;
  };
  double weights = 0;
  CounterCheck::Rise rise{.joules = rise_j, .seconds = scan_.seconds};
  for (auto step = first; step != end; ++step) {
    weights += weight(*step);
    rise.add(std::fmin(step->from_w, step->to_w), std::fmax(step->from_w, step->to_w),
             length(*step));
  }
  const bool was_frozen = is_frozen();
  for (auto step = first; step != end; ++step) {
    step->counted_j = weights > 0 ? rise_j * (weight(*step) / weights) : 0;
    if (was_frozen && step->repeats) step->incident = Incident::frozen;
    if (step->is_outage) step->incident = Incident::bridged;
  }
  if (was_frozen && !scan_.has_outage) std::prev(end)->incident = Incident::frozen;
  if (rise_j > 0 && !scan_.has_outage && !was_frozen) {
    // The first rise may hold more time than has been seen.
    const double seen_s = is_missing(period_s_) && scan_.expected_j > 0
                              ? scan_.seconds * std::max(rise_j / scan_.expected_j, 1.0)
                              : scan_.seconds;
    period_s_ = std::fmax(std::min(seen_s, longest_stall_s), 0.9 * period_s_);
    check_.add(rise);
    if (end == steps_.end() && rise_j <= most_w() * scan_.seconds) {
      latest_rise_ = {
          first->start_s, last_.time_s, {.seconds = scan_.seconds, .counter_j = rise_j}};
    }
  }
  std::prev(end)->ends_rise = true;
  ++waiting_rises_;
  anchor_j_ = std::prev(end)->reading_j;
  closed_ += std::exchange(scan_, {}).steps;
}

/// Leaves the open steps to their other sources, up to the next value of the counter.
void Meter::give_up() {
  if (doubted_.steps > 0) {
    scan_ = doubted_;
    return count(steps_[closed_ + scan_.steps - 1].reading_j - anchor_j_);
  }
  const double start_s = steps_[closed_].start_s;
  const std::size_t end = closed_ + scan_.steps;
  const bool stalled = scan_.stirred && scan_.seconds > std::fmax(3 * period_s_, 2);
  if (scan_.stirred && scan_.seconds > longest_stall_s) stuck_j_ = anchor_j_;
  double reading_j = missing;
  while (closed_ < end && is_missing(reading_j)) {
    Step& step = steps_[closed_++];
    if (step.reading_j != anchor_j_) reading_j = step.reading_j;
    if (!is_missing(reading_j - anchor_j_)) {
      step.incident = Incident::reset;
    } else if (stalled || (!is_missing(stuck_j_) && last_.energy_j == stuck_j_)) {
      step.incident = Incident::stalled;
    } else if (step.repeats && !scan_.stirred && step.end_s - start_s > 2 * period_s_) {
      step = {{step.start_s, step.end_s, {.gap_s = length(step)}, Incident::frozen}};
    }
  }
  anchor_j_ = reading_j;
  scan_ = {};
}

/// Settles the closed steps that need wait no longer.
void Meter::release(bool at_end) {
  const bool believed = check_.is_believable(at_end || !looks_ahead_);
  const std::size_t kept = looks_ahead_ && believed && !at_end ? CounterCheck::look_ahead : 0;
  for (; settled_ < closed_; ++settled_) {
    Step& step = steps_[settled_];
    if (is_missing(step.counted_j)) continue;
    // A counter that has stopped must not keep the steps after it waiting.
    if (waiting_rises_ <= kept && closed_ - settled_ < most_waiting_steps) return;
    if (step.ends_rise) --waiting_rises_;
    if (believed) step.energy = {.seconds = length(step), .counter_j = step.counted_j};
    if (!believed) step.incident = Incident::disagreed;
  }
}

void Meter::finish() {
  // A working counter that repeats at the end was as late at the start, so the two cancel.
  if (scan_.steps > 0 && steps_.back().reading_j == anchor_j_ && !scan_.has_outage &&
      scan_.seconds <= 1.25 * period_s_) {
    count(0);
  }
  while (closed_ < steps_.size()) {
    give_up();
    resolve();
  }
  release(true);
  last_ = {};
  anchor_j_ = stuck_j_ = period_s_ = missing;
  check_ = {};
}

std::optional<MeteredStep> Meter::take() {
  if (taken_ == settled_) return {};
  const MeteredStep step = static_cast<const MeteredStep&>(steps_[taken_++]);
  if (2 * taken_ >= steps_.size()) {
    steps_.erase(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(taken_));
    settled_ -= taken_;
    closed_ -= std::exchange(taken_, 0);
  }
  return step;
}

Meter::State Meter::state() const {
  State state{.last = last_, .counter_j = anchor_j_, .period_s = period_s_};
  for (std::size_t k = closed_; k < steps_.size(); ++k) state.held += steps_[k].energy;
  return state;
}

bool Meter::restore(const State& state) {
  last_ = state.last;
  anchor_j_ = last_.energy_j = state.counter_j;
  period_s_ = state.period_s;
  lowest_w_ = highest_w_ = last_.power_w;
  const double held_s = state.held.seconds + state.held.gap_s;
  if (held_s == 0) return false;
  steps_.push_back({{last_.time_s - held_s, last_.time_s, state.held}});
  steps_.back().is_outage = state.held.gap_s > 0;
  steps_.back().repeats = held_s > longest_stall_s;  // Nothing else is held for so long.
  steps_.back().same_owners = true;
  resolve();
  return true;
}

}  // namespace wattbridge::energy
