#include "model/training_set.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/sample_checks.hpp"
#include "core/text.hpp"
#include "model/inputs.hpp"
#include "model/repeats.hpp"
#include "model/row_flags.hpp"
#include "numeric/folds.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// The board rows that have enough to predict from.
std::vector<std::size_t> usable_rows(const Samples& samples, std::span<const std::string> counters,
                                     std::string_view base_column, TrainingSet& set) {
  const bool any_activity = std::ranges::any_of(counters, measures_activity);
  if (!any_activity) {
    set.warnings.emplace_back(
        "no counter measures activity, so the model cannot tell busy from idle");
  }
  std::vector<std::span<const double>> sufficient;
  for (const std::string& name : counters) {
    if (!any_activity || measures_activity(name)) sufficient.push_back(samples.numbers(name));
  }
  if (!base_column.empty()) sufficient = {samples.numbers(base_column)};

  const TextColumn* slices = samples.text(column::slice);
  std::vector<std::size_t> rows;
  std::size_t slice_rows = 0;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (slices != nullptr && slices->codes()[row] != 0) {
      ++slice_rows;
    } else if (!std::ranges::all_of(sufficient, [&](auto v) { return is_missing(v[row]); })) {
      rows.push_back(row);
    }
  }
  if (slice_rows > 0) {
    set.notes.push_back(fmt::format("left out {}: a model is fitted on whole boards",
                                    count_of(slice_rows, "MIG slice row")));
  }
  if (const std::size_t blank = samples.size() - slice_rows - rows.size(); blank > 0) {
    set.notes.push_back(fmt::format("left out {} with no {}", count_of(blank, "row"),
                                    base_column.empty() ? "activity counter" : "base prediction"));
  }
  if (rows.empty()) {
    throw Error("no row describes a whole board and has a counter",
                "Log the parent GPU as well as its MIG instances");
  }
  return rows;
}

/// Equal labels are not independent evidence, so where no name tells them apart they share a group.
Groups group_labels(const Samples& labelled) {
  Groups groups = group_rows(labelled);
  if (groups.kind == column::workload) return groups;
  const std::vector<std::size_t> first = first_equal_rows(labelled);
  std::vector<std::size_t> distinct;
  std::vector<std::size_t> positions(first.size());
  for (std::size_t row = 0; row < first.size(); ++row) {
    positions[row] = first[row] == row ? distinct.size() : positions[first[row]];
    if (first[row] == row) distinct.push_back(row);
  }
  if (distinct.size() == first.size()) return groups;
  groups = group_rows(labelled.select(distinct));
  groups.of_row = take(groups.of_row, positions);
  return groups;
}

void add_counters(std::span<const std::string> counters, const Peaks& given, TrainingSet& set) {
  std::vector<std::string> never_ran;
  std::vector<std::string> uncalibrated;
  for (const std::string& name : counters) {
    const auto calibrated = given.find(name);
    const Peak peak = calibrated != given.end() ? Peak{.value = calibrated->second}
                                                : find_peak(name, set.pool.numbers(name));
    if (peak.never_ran) never_ran.push_back(name);
    if (!given.empty() && calibrated == given.end()) uncalibrated.push_back(name);
    set.inputs.push_back(describe_input(name, peak.value, set));
  }
  if (!never_ran.empty()) {
    set.warnings.push_back(
        fmt::format("no activity in {}, so the cost in power of such work is not measured",
                    printable(join(never_ran))));
  }
  if (!uncalibrated.empty()) {
    set.notes.push_back(
        fmt::format("the calibration has no usual maximum for {}; the samples' own is used",
                    printable(join(uncalibrated))));
  }
}

}  // namespace

std::span<const double> TrainingSet::watts() const { return labelled.numbers(column::power); }

ModelInput describe_input(const std::string& name, double peak, const TrainingSet& set) {
  auto values = set.labelled.numbers(name);
  if (std::ranges::all_of(values, is_missing)) values = set.pool.numbers(name);
  return {.name = name,
          .peak = peak,
          .min = quantile(values, 0),
          .max = quantile(values, 1),
          .mean = mean(values)};
}

TrainingSet make_training_set(const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  if (samples.empty()) throw Error("there are no samples", "Give at least one row");
  const std::string& base_column = options.gated.base_column;
  if (!base_column.empty() && std::ranges::all_of(samples.numbers(base_column), is_missing)) {
    throw Error(fmt::format("the samples have no base predictions in {}", in_quotes(base_column)),
                "Check the name against the file's header");
  }
  const auto counters = usable_counters(samples, options);
  for (const std::string& name : counters) check_range(samples, name);
  check_range(samples, column::power);
  check_range(samples, base_column);

  // The gated head corrects the base, so it needs one in every row. The default method does not.
  const std::string needed = options.method == Method::gated ? base_column : "";
  TrainingSet set{.gpu = gpu};
  set.pool = samples.select(usable_rows(samples, counters, needed, set));
  set.labelled = set.pool.select(labelled_rows(set.pool));
  set.groups = group_labels(set.labelled);
  add_counters(usable_counters(set.pool, options), options.peaks, set);
  if (!needed.empty()) set.inputs.push_back(describe_input(needed, gpu.tdp_w, set));
  return set;
}

}  // namespace wattbridge
