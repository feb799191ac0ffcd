#include "signal/aligner.hpp"

#include <algorithm>

#include "core/columns.hpp"

namespace wattbridge {
namespace {

/// Bounds the work for each row of a log that was polled far faster than its sensor moves.
constexpr std::size_t max_history_rows = 4096;
/// More than the rounding of seconds since 1970, and less than any step.
constexpr double time_slack_s = 1e-5;

bool is_profiled(std::string_view name) {
  const ColumnSpec* spec = find_column(name);
  return spec != nullptr && spec->unit == Unit::ratio;
}

}  // namespace

bool has_profiling_counters(std::span<const std::string> names) {
  return std::ranges::any_of(names, is_profiled);
}

Aligner::Aligner(const Preprocessing& sensor, std::span<const std::string> counters)
    : sensor_(sensor) {
  // The driver's utilisations have a window of their own, about as long as the sensor's.
  const bool averages_utilisation = !has_profiling_counters(counters);
  std::vector<std::string> others;
  for (const std::string& name : counters) {
    const ColumnSpec* spec = find_column(name);
    if (spec == nullptr || spec->role != Role::counter) continue;
    const bool is_averaged = spec->unit == Unit::percent
                                 ? averages_utilisation
                                 : spec->is_activity() || spec->unit == Unit::megahertz;
    (is_averaged ? names_ : others).push_back(name);
  }
  averaged_ = names_.size();
  names_.insert(names_.end(), others.begin(), others.end());
  for (std::size_t k = 0; k < names_.size(); ++k) {
    positions_.push_back(counter_index(names_[k]));
    row_.push_back(missing);
    if (find_column(names_[k])->is_activity()) activities_.push_back(k);
  }
}

void Aligner::align(Samples& batch) {
  bridged_.assign(batch.size(), false);
  if (!batch.has(column::timestamp) && !batch.has(column::elapsed)) return;
  const std::vector<double> times = row_times(batch);
  const auto places = tracker_.place(batch);
  std::vector<std::span<double>> columns;
  columns.reserve(names_.size());
  for (const std::string& name : names_) columns.push_back(batch.add_numbers(name));

  for (std::size_t i = 0; i < batch.size(); ++i) {
    for (std::size_t k = 0; k < row_.size(); ++k) row_[k] = columns[k][i];
    bridged_[i] = align_row(SeriesTracker::state_of(histories_, places[i]), times[i]);
    for (std::size_t k = 0; k < row_.size(); ++k) columns[k][i] = row_[k];
  }
}

void Aligner::align(History& history, double time, Counters& counters) {
  for (std::size_t k = 0; k < row_.size(); ++k) row_[k] = counters.values[positions_[k]];
  align_row(history, time);
  for (std::size_t k = 0; k < row_.size(); ++k) counters.values[positions_[k]] = row_[k];
}

/// Returns whether the row got a value that it lacked.
bool Aligner::align_row(History& history, double time) {
  if (is_missing(time) || !has_activity(row_)) return false;
  const bool bridged = remember(history, time, row_);
  if (sensor_.window_s + sensor_.lag_s > 0) average(history, row_);
  return bridged;
}

bool Aligner::has_activity(std::span<const double> row) const {
  return std::ranges::any_of(activities_, [&](std::size_t k) { return !is_missing(row[k]); });
}

/// Bridges what `row` lacks, and returns whether there was any.
bool Aligner::remember(History& history, double time, std::span<double> row) const {
  if (history.seen_at.size() != row.size() || time < history.times.back()) {
    history = {.seen_at = std::vector<double>(row.size(), missing)};
  }
  bool bridged = false;
  for (std::size_t k = 0; k < row.size(); ++k) {
    if (!is_missing(row[k])) {
      history.seen_at[k] = time;
    } else if (const double age = time - history.seen_at[k];
               age > 0 && age <= longest_bridge_s + time_slack_s) {
      row[k] = history.values[history.values.size() - row.size() + k];
      bridged = true;
    }
  }
  // A second row at one time, such as another pod's, takes the place of the first.
  if (history.times.empty() || time > history.times.back()) {
    history.times.push_back(time);
    history.values.resize(history.values.size() + row.size());
  }
  std::ranges::copy(row, history.values.end() - std::ssize(row));
  forget_old_rows(history);
  return bridged;
}

void Aligner::forget_old_rows(History& history) const {
  auto& [times, values, first, seen_at] = history;
  const double start = times.back() - sensor_.lag_s - sensor_.window_s;
  while (times[first] < start - time_slack_s || times.size() - first > max_history_rows) ++first;
  if (first < 8 || 2 * first < times.size()) return;
  const auto dropped = static_cast<std::ptrdiff_t>(first);
  times.erase(times.begin(), times.begin() + dropped);
  values.erase(values.begin(), values.begin() + dropped * std::ssize(names_));
  first = 0;
}

void Aligner::average(const History& history, std::span<double> row) {
  const double end = history.times.back() - sensor_.lag_s;
  const double start = end - sensor_.window_s;
  // The oldest row reaches back to the start of the window, or is all that is known of it.
  weights_.clear();
  double from = start;
  for (std::size_t i = history.first; i < history.times.size(); ++i) {
    const double to = std::clamp(history.times[i], start, end);
    weights_.push_back(sensor_.window_s > 0 ? to - from : 1);
    from = to;
    if (history.times[i] >= end - time_slack_s) break;
  }
  for (std::size_t k = 0; k < averaged_; ++k) {
    if (is_missing(row[k])) continue;
    // Summing differences keeps a constant exactly constant.
    double change = 0;
    double total = 0;
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      const double value = history.values[(history.first + i) * row.size() + k];
      if (is_missing(value)) continue;
      change += weights_[i] * (value - row[k]);
      total += weights_[i];
    }
    if (total > 0) row[k] = std::max(0.0, row[k] + change / total);
  }
}

}  // namespace wattbridge
