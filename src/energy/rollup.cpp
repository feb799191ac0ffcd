#include "energy/rollup.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

constexpr std::size_t steps_remembered = 9;
constexpr double usual_steps_in_a_gap = 5;
// A fast logger stalls for a moment now and then, which is no outage.
constexpr double shortest_gap_s = 2;

std::string time_text(const Snapshot& snapshot) {
  return snapshot.dated ? format_timestamp(snapshot.time_s)
                        : fmt::format("{:g} s", snapshot.time_s);
}

void remember(std::deque<double>& steps, double step_s) {
  if (step_s > 0) steps.push_back(step_s);
  if (steps.size() > steps_remembered) steps.pop_front();
}

bool is_time_shared(const Snapshot& snapshot) {
  const auto slice_of = [](const Tenant& tenant) -> const auto& { return tenant.owner.slice; };
  return std::ranges::adjacent_find(snapshot.tenants, {}, slice_of) != snapshot.tenants.end();
}

}  // namespace

Rollup::Rollup(Grouping grouping, RollupOptions options)
    : grouping_(std::move(grouping)), options_(std::move(options)) {}

void Rollup::add(Snapshot snapshot) {
  if (is_missing(snapshot.time_s)) {
    ++faults_.untimed;
    return;
  }
  Timeline& timeline = timelines_[snapshot.board.key()];
  if (timeline.last) {
    advance(timeline, std::move(snapshot));
    return;
  }
  timeline.opening.push_back(std::move(snapshot));
  if (timeline.opening.size() > steps_remembered) open(timeline);
}

void Rollup::open(Timeline& timeline) {
  std::vector<Snapshot> opening = std::exchange(timeline.opening, {});
  for (std::size_t k = 1; k < opening.size(); ++k) {
    remember(timeline.recent_steps, opening[k].time_s - opening[k - 1].time_s);
  }
  for (Snapshot& snapshot : opening) advance(timeline, std::move(snapshot));
}

double Rollup::max_step_s(const Timeline& timeline) const {
  if (options_.max_gap_s) return *options_.max_gap_s;
  const std::vector<double> steps(timeline.recent_steps.begin(), timeline.recent_steps.end());
  return std::fmax(usual_steps_in_a_gap * quantile(steps, 0.5), shortest_gap_s);
}

void Rollup::advance(Timeline& timeline, Snapshot snapshot) {
  const double max_step = max_step_s(timeline);
  if (timeline.last) {
    const double step_s = snapshot.time_s - timeline.last->time_s;
    const bool new_run = snapshot.run != timeline.last->run;
    if (step_s > 0 && (step_s <= max_step || !new_run)) {
      remember(timeline.recent_steps, step_s);
    } else if (new_run) {
      close(timeline);
    } else if (-step_s <= max_step) {
      ++faults_.late;
      return;
    } else {
      throw Error(
          fmt::format("time runs backwards for {}, from {} to {}", snapshot.board.description(),
                      time_text(*timeline.last), time_text(snapshot)),
          "Sort the rows by time, or tell separate logs apart with a run or host column");
    }
  }
  timeline.idle.observe(snapshot);

  const bool measured = !is_missing(snapshot.power_w) && (is_missing(timeline.meter.last.time_s) ||
                                                          !is_missing(timeline.meter.last.power_w));
  const Model* model = measured ? nullptr : model_for(snapshot);
  const RowPrediction prediction =
      model == nullptr ? RowPrediction{} : predict_row(*model, snapshot.counters);
  book(timeline, timeline.meter.advance(meter_reading(snapshot, prediction), max_step), snapshot);
  timeline.last = std::move(snapshot);
}

void Rollup::close(Timeline& timeline) {
  if (timeline.last) book(timeline, timeline.meter.finish(), *timeline.last);
}

const Model* Rollup::model_for(const Snapshot& snapshot) const {
  return options_.find_model ? options_.find_model(snapshot) : nullptr;
}

void Rollup::book(const Timeline& timeline, const MeterStep& step, const Snapshot& snapshot) {
  if (step.tally.seconds + step.tally.gap_s == 0) return;
  record_faults(step, snapshot);
  if (!grouping_.splits_boards()) {
    totals_[grouping_.key(snapshot)] += step.tally;
    return;
  }
  if (is_time_shared(snapshot)) faults_.time_shared.insert(snapshot.board.key());
  const Booking booking(
      step, snapshot, owners_of(*timeline.last),
      {.model = model_for(snapshot), .idle = &timeline.idle, .spread_idle = options_.spread_idle});
  std::map<GroupKey, std::vector<std::size_t>> groups;
  for (std::size_t k = 0; k < booking.shares().size(); ++k) {
    groups[grouping_.key(snapshot, booking.shares()[k])].push_back(k);
  }
  for (const auto& [key, members] : groups) totals_[key] += booking.tally(members);
}

void Rollup::record_faults(const MeterStep& step, const Snapshot& snapshot) {
  if (step.counter_reset) ++faults_.resets;
  if (step.bridged) ++faults_.bridged;
  if (step.tally.gap_s == 0) return;
  ++faults_.gaps;
  faults_.gap_s += step.tally.gap_s;
  if (step.tally.gap_s > faults_.longest_gap_s) {
    faults_.longest_gap_s = step.tally.gap_s;
    faults_.longest_gap =
        fmt::format("on {}, up to {}", snapshot.board.description(), time_text(snapshot));
  }
}

const Totals& Rollup::finish() {
  for (auto& [key, timeline] : timelines_) {
    open(timeline);
    close(timeline);
  }
  if (timelines_.empty() && faults_.untimed > 0) {
    throw Error("the samples have no time, so their energy is unknown",
                "Pass --interval with the time between samples, such as --interval 1s");
  }
  return totals_;
}

std::vector<std::string> Rollup::notes() const {
  std::vector<std::string> notes;
  if (faults_.resets > 0) {
    notes.push_back(fmt::format("the energy counter was reset or leapt in {}, which did not use it",
                                count_of(faults_.resets, "step")));
  }
  if (faults_.bridged > 0) {
    notes.push_back(fmt::format("the energy counter covers {} with no samples",
                                count_of(faults_.bridged, "period")));
  }
  return notes;
}

std::vector<std::string> Rollup::warnings() const {
  std::vector<std::string> warnings;
  if (faults_.gaps > 0) {
    warnings.push_back(fmt::format("the totals leave out {:g} s in {}; the longest is {:g} s, {}",
                                   faults_.gap_s, count_of(faults_.gaps, "gap"),
                                   faults_.longest_gap_s, faults_.longest_gap));
  }
  if (faults_.untimed > 0) {
    warnings.push_back("left out for having no time: " + count_of(faults_.untimed, "sample"));
  }
  if (faults_.late > 0) {
    warnings.push_back("left out for being older than the one before: " +
                       count_of(faults_.late, "sample"));
  }
  if (!faults_.time_shared.empty()) {
    warnings.push_back(fmt::format(
        "tenants took turns on {}, and the counters cannot tell them apart: they share by their "
        "own gpu_util where it is given, and otherwise equally",
        count_of(faults_.time_shared.size(), "device")));
  }
  return warnings;
}

}  // namespace wattbridge::energy
