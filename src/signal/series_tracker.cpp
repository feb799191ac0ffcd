#include "signal/series_tracker.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr std::array key_columns = {column::device, column::slice, column::host,
                                    column::device_uuid};

/// A pause this many times the usual step ends a series.
constexpr double gap_steps = 10;

void split_at_gaps(std::span<const double> times, const std::vector<std::size_t>& rows,
                   std::vector<std::vector<std::size_t>>& pieces) {
  const double longest = gap_steps * median_step(times, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double step = i == 0 ? -1 : times[rows[i]] - times[rows[i - 1]];
    if (step < 0 || step > longest) pieces.emplace_back();
    pieces.back().push_back(rows[i]);
  }
}

}  // namespace

SeriesTracker::Place SeriesTracker::place_by_text(const Samples& batch, std::size_t row) {
  std::string key;
  for (const std::string_view name : key_columns) (key += batch.text_at(name, row)) += '\0';
  if (numbers_.size() == max_series && !numbers_.contains(key)) numbers_.clear();
  const auto [entry, added] = numbers_.try_emplace(key, numbers_.size());
  runs_.resize(numbers_.size());
  const std::string_view run = batch.text_at(column::run, row);
  const bool starts = added || runs_[entry->second] != run;
  runs_[entry->second] = run;
  return {entry->second, starts};
}

std::span<const SeriesTracker::Place> SeriesTracker::place(const Samples& batch) {
  // Codes only hold within a batch, but are far cheaper to compare than texts.
  using Codes = std::array<std::uint32_t, key_columns.size() + 1>;
  std::vector<Codes> codes(batch.size());
  for (std::size_t k = 0; k <= key_columns.size(); ++k) {
    const TextColumn* text = batch.text(k < key_columns.size() ? key_columns[k] : column::run);
    if (text == nullptr) continue;
    for (std::size_t row = 0; row < batch.size(); ++row) codes[row][k] = text->codes()[row];
  }

  std::vector<const Codes*> latest;
  std::map<Codes, std::uint32_t> known;
  places_.resize(batch.size());
  std::uint32_t series = 0;
  for (std::size_t row = 0; row < batch.size(); ++row) {
    const auto continues = [&] {
      return series < latest.size() && latest[series] != nullptr &&
             std::memcmp(latest[series], &codes[row], sizeof(Codes)) == 0;
    };
    // Devices take turns, so the row is most likely of the next one.
    series = series + 1 < latest.size() ? series + 1 : 0;
    if (!continues()) series = known[codes[row]];
    if (continues()) {
      places_[row] = {series, false};
      continue;
    }
    places_[row] = place_by_text(batch, row);
    series = places_[row].series;
    latest.resize(numbers_.size());
    latest[series] = &codes[row];
    known[codes[row]] = series;
  }
  return places_;
}

std::vector<double> row_times(const Samples& samples) {
  std::vector<double> times(samples.size(), missing);
  std::ranges::copy(samples.numbers(column::elapsed), times.begin());
  const auto stamps = samples.numbers(column::timestamp);
  for (std::size_t row = 0; row < stamps.size(); ++row) {
    if (!is_missing(stamps[row])) times[row] = stamps[row];
  }
  return times;
}

std::vector<std::vector<std::size_t>> board_series(const Samples& samples) {
  const std::vector<double> times = row_times(samples);
  const TextColumn* slices = samples.text(column::slice);
  SeriesTracker tracker;
  const auto places = tracker.place(samples);
  std::vector<std::vector<std::size_t>> runs;
  std::vector<std::size_t> open;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    std::size_t& run = SeriesTracker::state_of(open, places[row]);
    if (places[row].starts) {
      run = runs.size();
      runs.emplace_back();
    }
    if (is_missing(times[row]) || (slices != nullptr && slices->codes()[row] != 0)) continue;
    runs[run].push_back(row);
  }
  std::vector<std::vector<std::size_t>> pieces;
  for (const auto& rows : runs) split_at_gaps(times, rows, pieces);
  return pieces;
}

double mean_of(std::span<const double> values, std::span<const std::size_t> rows) {
  double mean = missing;
  double count = 0;
  for (const std::size_t row : rows) {
    if (is_missing(values[row])) continue;
    mean = ++count == 1 ? values[row] : mean + (values[row] - mean) / count;
  }
  return mean;
}

double median_step(std::span<const double> times, std::span<const std::size_t> rows) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (const double step = times[rows[i]] - times[rows[i - 1]]; step > 0) steps.push_back(step);
  }
  if (steps.empty()) return missing;
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, middle);
  return *middle;
}

}  // namespace wattbridge
