#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wattbridge/model.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

struct EnergyOptions {
  /// What to sum by: any of host, gpu, device, slice, run, workload, job, namespace, pod and
  /// container, or another column of text. None gives one total. "auto" is job with `sacct`, and
  /// otherwise device.
  std::vector<std::string> by{"auto"};
  /// For rows with no sensor, and to split boards. Each serves the part that it was fitted for, and
  /// other parts get the built-in prior.
  std::vector<Model> models{};
  /// The part, for rows that name none, or one that the catalogue lacks. By default, for each file
  /// X.csv the one in X.json.
  std::optional<Gpu> gpu{};
  /// Charge idle power to the tenants by their size, instead of listing it apart.
  bool spread_idle = false;
  /// A longer step between two samples is a gap. By default, five times the device's usual step.
  std::optional<double> max_gap_s{};
  /// A file from `sacct --parsable2`, which names the jobs where the samples do not.
  std::string sacct{};
  /// The zone of that file's times, by its offset from UTC or by name. By default the reader's.
  std::optional<double> sacct_utc_offset_s{};
  std::string sacct_time_zone{};
  std::optional<double> price_per_kwh{};
  std::optional<double> carbon_g_per_kwh{};
  /// Counts the energy from `since` up to `until`, in seconds since 1970, and divides a step across
  /// either by time. By default the reader's range.
  std::optional<double> since{};
  std::optional<double> until{};
  /// For rows that are a part of the input, to be passed on to `combine_energy`: it is no error
  /// that they give no energy, or that none of the models fits them.
  bool allow_no_energy = false;
  bool allow_unused_models = false;
};

/// Throws UsageError if the options make no sense, whatever the data.
void validate(const EnergyOptions& options);

struct EnergyReport {
  /// A row for each group. Text: the columns that identify it, `share` if boards were split, and
  /// `source`. Numbers: `energy_j` with its 90% interval `low_j` to `high_j`, `energy_kwh`,
  /// `mean_w`, `cost` and `co2e_g` if asked for, `seconds` and `gap_s` summed over devices, the
  /// energy by source as `counter_j`, `power_j` and `model_j`, and the standard deviations
  /// `systematic_j` and `noise_j`.
  Samples table;
  /// The columns of `table` in the order for output. The options alone decide them.
  std::vector<std::string> columns;
  std::vector<std::string> notes;     ///< What was assumed.
  std::vector<std::string> warnings;  ///< What is missing from the totals, or uncertain.

  /// The table for a person, with a total.
  std::string report() const;
  std::string json() const;
};

/// Sums energy in one pass, over inputs merged by time. Files whose rows are out of order are
/// sorted in memory, and any other such stream is refused. Throws if there is no energy, or if the
/// built-in prior would stand in while none of the models fits any board.
EnergyReport sum_energy(SampleReader& reader, const EnergyOptions& options = {});
/// The same for rows in any order.
EnergyReport sum_energy(const Samples& samples, const EnergyOptions& options = {});

/// Merges the appended tables of separate devices, as if one call had summed them all. Of the
/// options it uses `by` and the two factors.
EnergyReport combine_energy(const Samples& tables, const EnergyOptions& options = {});

}  // namespace wattbridge
