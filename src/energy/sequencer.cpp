#include "energy/sequencer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::energy {
namespace {

constexpr std::size_t window_size = 16;
// Rows further back than this are more likely another log than late.
constexpr std::size_t most_overtaken = 2;
// So many runs of one board at once are short ones that have ended.
constexpr std::size_t most_timelines = 512;
// Enough for a model to be called well, and few enough to stay in the cache.
constexpr std::size_t moments_at_once = 256;
constexpr std::size_t most_chance_matches = 2;
constexpr double usual_steps_in_a_gap = 5;
// A fast logger stalls for a moment now and then, which is no outage.
constexpr double shortest_gap_s = 2;

double median_step_of(std::span<const Moment> window) {
  std::vector<double> steps;
  steps.reserve(window.size());
  for (std::size_t k = 1; k < window.size(); ++k) {
    const double step = window[k].snapshot.time_s - window[k - 1].snapshot.time_s;
    if (step > 0) steps.push_back(step);
  }
  return steps.empty() ? missing : quantile(steps, 0.5);
}

/// An older time with a later value of the counter, about one step on, is a clock that was set.
bool counter_ran_on(std::span<const Moment> window, const Snapshot& row) {
  const Snapshot& newest = window.back().snapshot;
  const double seconds = (row.energy_j - newest.energy_j) / std::fmax(row.power_w, newest.power_w);
  return row.run == newest.run && seconds > 0 && seconds < longest_step_s(median_step_of(window));
}

bool is_same_reading(const Snapshot& a, const Snapshot& b) {
  const auto same = [](double x, double y) { return x == y || (is_missing(x) && is_missing(y)); };
  return a.time_s == b.time_s && same(a.power_w, b.power_w) && same(a.energy_j, b.energy_j) &&
         std::ranges::equal(a.counters.values, b.counters.values, same);
}

/// A logger that is faster than its clock gives several readings for one time. Their mean counts.
void merge(Moment& moment, Snapshot&& row) {
  double& watts = moment.snapshot.power_w;
  if (row.run == moment.snapshot.run && std::abs(row.power_w - watts) > 0) {
    watts += (row.power_w - watts) / static_cast<double>(++moment.readings);
  }
  moment.snapshot.merge(std::move(row));
}

OutOfOrder runs_backwards(const Snapshot& newest, const Snapshot& row) {
  return OutOfOrder(
      fmt::format("time runs backwards for {}, from {} to {}", row.board->description(),
                  time_text(newest.time_s, newest.dated), time_text(row.time_s, row.dated)),
      "Sort the rows by time, or tell separate logs apart with a run or host column");
}

}  // namespace

double longest_step_s(double usual_step_s) {
  return std::fmax(usual_steps_in_a_gap * usual_step_s, shortest_gap_s);
}

std::string time_text(double time_s, bool dated) {
  return dated ? format_timestamp(time_s) : fmt::format("{:g} s", time_s);
}

void Sequencer::add(const Samples& batch, const Sink& sink) {
  rows_.read(batch, [&](Snapshot&& row) {
    add(std::move(row));
    if (!sink || released_.size() < moments_at_once) return;
    sink(released_);
    released_.clear();
  });
}

void Sequencer::add(Snapshot&& row) {
  if (is_missing(row.time_s)) {
    ++untimed_rows_;
    return;
  }
  if (boards_.size() <= row.board->id) boards_.resize(row.board->id + 1);
  Timelines& timelines = boards_[row.board->id];
  Timeline& timeline = timeline_for(timelines, row);
  insert(timeline, std::move(row));
  if (timelines.size() > most_timelines) {
    const auto first =
        std::ranges::find(timelines.begin() + 1, timelines.end(), false, &Timeline::has_released);
    if (first != timelines.end()) continue_ended_run(timelines, first - timelines.begin(), true);
  } else if (timelines.size() > 1 && !timeline.has_released) {
    continue_ended_run(timelines, &timeline - timelines.data(), false);
  } else {
    release_older(timeline);
  }
}

Sequencer::Timeline& Sequencer::timeline_for(Timelines& timelines, const Snapshot& row) {
  if (!timelines.empty() && !(row.dated && row.board->is_anonymous())) return timelines.front();
  for (Timeline& timeline : timelines) {
    if (timeline.newest().run == row.run) return timeline;
  }
  const std::pair key(row.board->id, row.run);
  for (Timeline& timeline : timelines) {
    const auto twin =
        std::ranges::lower_bound(timeline.window, row.time_s, {},
                                 [](const Moment& moment) { return moment.snapshot.time_s; });
    if (twin == timeline.window.end() || !is_same_reading(twin->snapshot, row)) continue;
    copies_[key] = {timeline.number, copies_[key].rows + 1, row};
    if (copies_[key].rows > most_chance_matches) ++copied_rows_;
    return timeline;
  }
  const auto copy = copies_.extract(key);
  if (!copy) return timelines.emplace_back(Timeline{.number = timelines_++});
  // The copy goes on where the original ends, or it was another board after all.
  const auto original = std::ranges::find(timelines, copy.mapped().timeline, &Timeline::number);
  if (copy.mapped().rows <= most_chance_matches || original == timelines.end()) {
    return timelines.emplace_back(
        Timeline{.number = timelines_++, .window = {{std::move(copy.mapped().last)}}});
  }
  if (row.time_s > original->newest().time_s) return *original;
  throw Error(fmt::format("{} repeats another log up to {}, and then differs from it",
                          in_quotes(row.run), time_text(row.time_s, true)),
              "If they are of different machines, name those, as with --name-pattern '{host}'");
}

void Sequencer::insert(Timeline& timeline, Snapshot&& row) {
  std::vector<Moment>& window = timeline.window;
  if (window.empty() ||
      (row.time_s > timeline.newest().time_s && row.dated == timeline.newest().dated)) {
    const bool starts_run = window.empty() || (row.run != timeline.newest().run &&
                                               !timeline.other_runs.contains(row.run));
    window.emplace_back(std::move(row)).starts_run = starts_run;
    timeline.other_runs.clear();
    return;
  }
  const Snapshot& newest = timeline.newest();
  if (row.dated != newest.dated || (!row.dated && row.run != newest.run)) {
    if (timeline.ended_runs.contains(row.run)) throw runs_backwards(newest, row);
    timeline.ended_runs.insert(newest.run);
    release(timeline, window.size());
    timeline.usual_step_s = missing;
    window.push_back({.snapshot = std::move(row), .restarts = true});
    return;
  }
  if (row.time_s < newest.time_s && counter_ran_on(window, row)) {
    release(timeline, window.size());
    window.push_back({.snapshot = std::move(row), .clock_was_set = true});
    return;
  }
  auto after = window.end();
  while (after != window.begin() && std::prev(after)->snapshot.time_s > row.time_s) --after;
  if (after != window.begin() && std::prev(after)->snapshot.time_s == row.time_s) {
    if (after == window.end() && row.run != newest.run) timeline.other_runs.insert(row.run);
    merge(*std::prev(after), std::move(row));
  } else if (std::cmp_less_equal(window.end() - after, most_overtaken) &&
             (after != window.begin() || !timeline.has_released)) {
    window.insert(after, {std::move(row)});
  } else {
    throw runs_backwards(newest, row);
  }
}

/// A new run goes on from one that had ended when it began, as the next file of a log does. Whether
/// the other has ended shows only once it has been silent for some steps.
void Sequencer::continue_ended_run(Timelines& timelines, std::size_t index, bool at_end) {
  Timeline& later = timelines[index];
  const double start_s = later.window.front().snapshot.time_s;
  Timeline* earlier = nullptr;
  for (Timeline& other : timelines) {
    const double end_s = other.newest().time_s;
    if (end_s < start_s && (earlier == nullptr || end_s > earlier->newest().time_s))
      earlier = &other;
  }
  if (earlier == nullptr) {
    release_older(later);
    return;
  }
  const double silence_s = later.newest().time_s - earlier->newest().time_s;
  if (!at_end && (later.window.size() < window_size ||
                  silence_s <= longest_step_s(median_step_of(earlier->window)))) {
    return;
  }
  std::ranges::move(later.window, std::back_inserter(earlier->window));
  release_older(*earlier);
  timelines.erase(timelines.begin() + static_cast<std::ptrdiff_t>(index));
}

void Sequencer::release_older(Timeline& timeline) {
  if (timeline.window.size() >= window_size)
    release(timeline, timeline.window.size() - window_size / 2);
}

void Sequencer::release(Timeline& timeline, std::size_t count) {
  // Where the pace changes, the slower one decides.
  const double step_s = median_step_of(timeline.window);
  const double usual_step_s = std::fmax(step_s, std::exchange(timeline.usual_step_s, step_s));
  for (Moment& moment : std::span(timeline.window).first(count)) {
    repeated_rows_ += moment.snapshot.complete();
    moment.timeline = timeline.number;
    moment.usual_step_s = usual_step_s;
    released_.push_back(std::move(moment));
  }
  timeline.window.erase(timeline.window.begin(),
                        timeline.window.begin() + static_cast<std::ptrdiff_t>(count));
  timeline.has_released = true;
}

std::vector<Moment> Sequencer::finish() {
  for (Timelines& timelines : std::exchange(boards_, {})) {
    for (std::size_t k = 0; k < timelines.size();) {
      const std::size_t before = timelines.size();
      if (!timelines[k].has_released) continue_ended_run(timelines, k, true);
      if (timelines.size() == before) ++k;
    }
    for (Timeline& timeline : timelines) release(timeline, timeline.window.size());
  }
  copies_.clear();
  timelines_ = 0;
  return std::exchange(released_, {});
}

}  // namespace wattbridge::energy
