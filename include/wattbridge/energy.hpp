#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/model.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// The length of a period, by the local clock. Weeks begin on Monday.
enum class Every { whole, hour, day, week, month };

/// Throws UsageError for an unknown name.
Every parse_every(std::string_view name);

struct EnergyOptions {
  /// What to sum by: any of host, gpu, device, slice, run, workload, job, namespace, pod and
  /// container, another column of text, a field of `sacct`, a column of `groups`, or label_NAME for
  /// a label of the pod or its namespace. None gives one total. "auto" is job with `sacct`, and
  /// otherwise device.
  std::vector<std::string> by{"auto"};
  /// For rows with no sensor, and to split boards. Each serves the part that it was fitted for, and
  /// other parts get the built-in prior.
  std::vector<Model> models{};
  /// The part, for rows that name none, or one that the catalogue lacks. By default, for each file
  /// X.csv the one in X.json.
  std::optional<Gpu> gpu{};
  /// Whether idle power is charged to the tenants by their size, and not listed apart.
  bool spread_idle = true;
  /// A longer step between two samples is a gap. By default, five times the device's usual step.
  std::optional<double> max_gap_s{};
  /// A file from `sacct --parsable2`, which names the jobs where the samples do not.
  std::string sacct{};
  /// How far ahead of UTC that file's times are, if not as `time_zone` says.
  std::optional<double> sacct_utc_offset_s{};
  std::optional<double> price_per_kwh{};
  std::optional<double> carbon_g_per_kwh{};
  /// Counts the energy from `since` up to `until`, in seconds since 1970, and divides a step across
  /// either by time. By default the reader's range.
  std::optional<double> since{};
  std::optional<double> until{};
  /// Tables whose first columns are names to sum by, and whose others are new ones. The first that
  /// lists a tenant wins.
  std::vector<std::string> groups{};
  /// Keeps the tenants that have one of the values under each name, after boards are split.
  std::map<std::string, std::vector<std::string>> only{};
  /// Adds what each server's own meter shows beyond its boards, shared by the GPU-hours held.
  bool host_power = false;
  /// A table of `instance,host`, for meters whose series do not name their host.
  std::string meter_hosts{};
  /// A column or metric with a rising count of work, or "tokens" for those of the known servers.
  std::string per{};
  /// By the name of a part. The empty name stands for every other part.
  std::map<std::string, double> price_per_gpu_hour{};
  std::string currency{};
  Every every = Every::whole;
  /// Where days begin, and the zone of times that give none: by name, or by its offset from UTC.
  /// By default the reader's.
  std::string time_zone{};
  std::optional<double> utc_offset_s{};
  /// Told of the rows read so far.
  Progress progress{};
  /// For rows that are a part of the input, to be passed on to `combine_energy`: it is no error
  /// that they give no energy, or that none of the models fits them.
  bool allow_no_energy = false;
  bool allow_unused_models = false;
  /// 0 for one a core. The result is the same with any number.
  std::size_t threads = 0;
};

/// Throws UsageError if the options make no sense, whatever the data.
void validate(const EnergyOptions& options);

/// What a result covers.
struct Span {
  std::string time_zone = "UTC";
  /// As asked for, in ISO 8601 with the zone's offset. Empty for no limit.
  std::string since{};
  std::string until{};
  /// The first and the last moment with data. Empty if the samples have no dates.
  std::string first{};
  std::string last{};
  /// What was left out within that, summed over devices.
  double gap_s = 0;
  double between_runs_s = 0;
};

struct EnergyReport {
  /// A row for each group. Text: the columns that identify it, `share` if boards were split,
  /// `period_start` and `period_end` with `every`, and `source`. Numbers: `energy_j` with its 90%
  /// interval `low_j` to `high_j`, `energy_kwh`, `mean_w`, `cost` and `co2e_g` if asked for,
  /// `seconds` and `gap_s` summed over devices, the energy by source as `counter_j`, `power_j` and
  /// `model_j`, and the standard deviations `systematic_j` and `noise_j`. With `sacct`, `less_j`
  /// and `more_j` widen the interval. `host_power`, `per` and the prices add columns of their own.
  Samples table;
  /// The columns of `table` in the order for output. The options alone decide them.
  std::vector<std::string> columns;
  std::vector<std::string> notes;     ///< What was assumed.
  std::vector<std::string> warnings;  ///< What is missing from the totals, or uncertain.
  Span span{};
  /// Those of `notes` that could not change your mind, which `energy` shows only with --verbose.
  std::vector<std::string> routine_notes{};

  /// The table for a person, with a total.
  std::string report() const;
  std::string json() const;
};

/// Sums the energy of rows in any order, of which a temporary file holds those that are too many
/// for memory. Throws if there is no energy, or if the built-in prior would stand in while none of
/// the models fits any board.
EnergyReport sum_energy(SampleReader& reader, const EnergyOptions& options = {});
EnergyReport sum_energy(const Samples& samples, const EnergyOptions& options = {});

/// Merges the appended tables of separate devices, as if one call had summed them all. Of the
/// options it uses `by`, the periods and the prices. `host_power` and `per` need all devices at
/// once, and are refused.
EnergyReport combine_energy(const Samples& tables, const EnergyOptions& options = {});

}  // namespace wattbridge
