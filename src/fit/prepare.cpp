#include "fit/prepare.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/duration.hpp"
#include "core/sample_checks.hpp"
#include "core/text.hpp"
#include "fit/label_checks.hpp"
#include "model/repeats.hpp"
#include "numeric/folds.hpp"
#include "read/gpu_checks.hpp"
#include "signal/aligner.hpp"
#include "signal/cleaner.hpp"
#include "signal/sensor_window.hpp"
#include "signal/windows.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// So few labels were chosen one by one, or are too precious to merge.
constexpr std::size_t fewest_labels_to_reduce = 200;
constexpr std::size_t fewest_windows = 20;
constexpr double longest_window_s = 2;
constexpr std::size_t most_logged_rows = 50'000;

std::vector<std::string> counters_to_fit(const Samples& samples, const FitOptions& options) {
  std::vector<std::string> names = samples.column_names();
  std::erase_if(names, [&](const std::string& name) {
    return has_column(options.without, name) ||
           std::ranges::all_of(samples.numbers(name), is_missing);
  });
  return names;
}

Preprocessing align(Samples& samples, const FitOptions& options, std::vector<std::string>& notes) {
  const Preprocessing sensor = estimate_sensor(samples);
  if (sensor.window_s + sensor.lag_s > 0) {
    notes.push_back(fmt::format("aligned the counters with the power sensor, which {}",
                                describe_sensor(sensor)));
  }
  Aligner aligner(sensor, counters_to_fit(samples, options));
  aligner.align(samples);
  if (const std::size_t rows = std::ranges::count(aligner.bridged(), true); rows > 0) {
    notes.push_back(fmt::format("in {}, took missing counters from up to {} before",
                                count_of(rows, "row"), format_duration(longest_bridge_s)));
  }
  return sensor;
}

/// Stable windows alone cannot show which counters follow the load and which only echo it, so
/// each period of change leaves two of its rows.
std::vector<RowWindow> thin_out_changes(std::vector<RowWindow> windows) {
  std::vector<RowWindow> kept;
  for (RowWindow& window : windows) {
    if (const std::size_t size = window.rows.size(); window.stable || size == 1) {
      kept.push_back(std::move(window));
    } else {
      kept.push_back({.rows = {window.rows[size / 4]}});
      kept.push_back({.rows = {window.rows[3 * size / 4]}});
    }
  }
  return kept;
}

void reduce_to_windows(Samples& samples, std::vector<std::string>& notes) {
  std::vector<RowWindow> windows = cut_windows(samples, {.max_s = longest_window_s});
  std::vector<bool> in_window(samples.size(), false);
  for (const RowWindow& window : windows) {
    for (const std::size_t row : window.rows) in_window[row] = true;
  }
  windows = thin_out_changes(std::move(windows));
  Samples reduced = window_means(samples, windows);
  // A load that never holds still, or rows that are far apart, are best fitted as they are.
  const std::size_t rows = std::ranges::count(in_window, true);
  if (3 * windows.size() > rows || labelled_rows(reduced).size() < fewest_windows) return;

  const std::size_t stable = std::ranges::count(windows, true, &RowWindow::stable);
  notes.push_back(fmt::format("reduced {} to {} and {} from the changes between them",
                              count_of(rows, "row"), count_of(stable, "steady mean"),
                              count_of(windows.size() - stable, "row")));
  std::vector<std::size_t> others;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (!in_window[row]) others.push_back(row);
  }
  reduced.append(samples.select(others));
  samples = std::move(reduced);
}

void drop_copies(Samples& samples, std::vector<std::string>& notes) {
  const std::vector<std::size_t> rows = rows_given_once(samples);
  if (rows.size() == samples.size()) return;
  notes.push_back(fmt::format("counted once {} that were given again",
                              count_of(samples.size() - rows.size(), "row")));
  samples = samples.select(rows);
}

void warn_of_weak_labels(TrainingSet& set) {
  if (const double share = share_at_limit(set.labelled, set.gpu); share > 0.5) {
    set.warnings.push_back(
        fmt::format("{:.0f}% of the labels are at the power limit, so they show only that the work "
                    "would draw at least that much",
                    100 * share));
  }
  if (set.groups.kind == "time block") {
    set.warnings.emplace_back(
        "the labels name no two workloads or runs, so validation holds out blocks of time, which "
        "understates the error on other work");
  }
}

}  // namespace

TrainingSet prepare_training_set(const Samples& samples, const Gpu& gpu,
                                 const FitOptions& options) {
  validate(options);
  validate(gpu);
  single_part(samples);
  GpuMismatch mismatch(gpu);
  mismatch.observe(samples);

  Samples rows = samples;
  ReadReport cleaning;
  Cleaner().clean(rows, cleaning);
  Preprocessing preprocessing;
  std::vector<std::string> notes = cleaning.findings();
  drop_copies(rows, notes);
  check_range(rows, column::power);
  if (const std::size_t asleep = drop_sleeping_labels(rows))
    notes.push_back(fmt::format("left out {} of under 0.1 W", count_of(asleep, "label")));
  std::vector<std::string> warnings;
  drop_stuck_boards(rows, gpu, warnings);
  check_labels(rows, gpu);
  drop_spikes(rows, gpu, notes);
  Samples logged;
  if (samples.has(column::timestamp) || samples.has(column::elapsed)) {
    if (options.align) preprocessing = align(rows, options, notes);
    const std::vector<std::size_t> labelled = labelled_rows(rows);
    if (options.windows && labelled.size() >= fewest_labels_to_reduce) {
      logged = rows.select(take(labelled, some_of(labelled.size(), most_logged_rows)));
      reduce_to_windows(rows, notes);
    }
  }
  TrainingSet set = make_training_set(rows, gpu, options);
  set.logged = std::move(logged);
  set.preprocessing = preprocessing;
  set.warnings.insert(set.warnings.begin(), warnings.begin(), warnings.end());
  warn_of_weak_labels(set);
  set.notes.insert(set.notes.begin(), notes.begin(), notes.end());
  std::ranges::copy(mismatch.warnings(), std::back_inserter(set.warnings));
  return set;
}

}  // namespace wattbridge
