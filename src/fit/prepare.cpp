#include "fit/prepare.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/text.hpp"
#include "signal/aligner.hpp"
#include "signal/sensor_window.hpp"
#include "signal/windows.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// So few labels were chosen one by one, or are too precious to merge.
constexpr std::size_t fewest_labels_to_reduce = 200;
constexpr std::size_t fewest_windows = 20;
constexpr double longest_window_s = 2;

std::size_t count_labels(const Samples& samples) {
  const auto watts = samples.numbers(column::power);
  return watts.size() - std::ranges::count_if(watts, is_missing);
}

std::vector<std::string> counters_to_fit(const Samples& samples, const FitOptions& options) {
  std::vector<std::string> names = samples.column_names();
  std::erase_if(names, [&](const std::string& name) {
    return has_column(options.without, name) ||
           std::ranges::all_of(samples.numbers(name), is_missing);
  });
  return names;
}

void align(Prepared& prepared, const FitOptions& options) {
  const Preprocessing sensor = estimate_sensor(prepared.samples);
  prepared.preprocessing = sensor;
  if (sensor.window_s + sensor.lag_s > 0) {
    prepared.notes.push_back(fmt::format("aligned the counters with the power sensor, which {}",
                                         describe_sensor(sensor)));
  }
  Aligner aligner(sensor, counters_to_fit(prepared.samples, options));
  aligner.align(prepared.samples);
  if (const std::size_t rows = std::ranges::count(aligner.bridged(), true); rows > 0) {
    prepared.notes.push_back(fmt::format("in {}, took missing counters from up to {} before",
                                         count_of(rows, "row"), format_duration(longest_bridge_s)));
  }
}

/// Stable windows alone cannot show which counters follow the load and which only echo it, so
/// each stretch of change leaves two of its rows.
std::vector<Window> thin_out_changes(std::vector<Window> windows) {
  std::vector<Window> kept;
  for (Window& window : windows) {
    if (const std::size_t size = window.rows.size(); window.stable || size == 1) {
      kept.push_back(std::move(window));
    } else {
      kept.push_back({.rows = {window.rows[size / 4]}});
      kept.push_back({.rows = {window.rows[3 * size / 4]}});
    }
  }
  return kept;
}

void reduce_to_windows(Prepared& prepared) {
  const Samples& samples = prepared.samples;
  std::vector<Window> windows = cut_windows(samples, {.max_s = longest_window_s});
  std::vector<bool> in_window(samples.size(), false);
  for (const Window& window : windows) {
    for (const std::size_t row : window.rows) in_window[row] = true;
  }
  windows = thin_out_changes(std::move(windows));
  Samples reduced = window_means(samples, windows);
  // A load that never holds still, or rows that are far apart, are best fitted as they are.
  const std::size_t rows = std::ranges::count(in_window, true);
  if (3 * windows.size() > rows || count_labels(reduced) < fewest_windows) return;

  const std::size_t stable = std::ranges::count(windows, true, &Window::stable);
  prepared.notes.push_back(fmt::format("reduced {} to {} and {} from the changes between them",
                                       count_of(rows, "row"), count_of(stable, "stable window"),
                                       count_of(windows.size() - stable, "row")));
  std::vector<std::size_t> others;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (!in_window[row]) others.push_back(row);
  }
  reduced.append(samples.select(others));
  prepared.samples = std::move(reduced);
}

}  // namespace

Prepared prepare_for_fit(const Samples& samples, const FitOptions& options) {
  Prepared prepared = {.samples = samples};
  if (!samples.has(column::timestamp) && !samples.has(column::elapsed)) return prepared;
  if (options.align) align(prepared, options);
  if (options.windows && count_labels(samples) >= fewest_labels_to_reduce)
    reduce_to_windows(prepared);
  return prepared;
}

}  // namespace wattbridge
