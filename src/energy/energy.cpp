#include "wattbridge/energy.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/processes.hpp"
#include "core/text.hpp"
#include "energy/sum.hpp"
#include "energy/time_order.hpp"
#include "energy/totals_table.hpp"
#include "formats/wanted_columns.hpp"
#include "read/input_reader.hpp"
#include "signal/cleaner.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::vector<std::string> levels_of(const EnergyOptions& options) {
  std::vector<std::string> levels = options.by;
  std::ranges::replace(levels, "auto", options.sacct.empty() ? column::device : column::job);
  return levels;
}

EnergyReport report_of(const energy::Totals& totals, const EnergyOptions& options) {
  energy::TotalsTable table = energy::totals_table(
      energy::Grouping(levels_of(options)), totals,
      {.price_per_kwh = options.price_per_kwh, .carbon_g_per_kwh = options.carbon_g_per_kwh});
  return {.table = std::move(table.rows), .columns = std::move(table.columns)};
}

void require_energy(const EnergyReport& report, const EnergyOptions& options) {
  if (options.allow_no_energy ||
      !std::ranges::all_of(report.table.numbers(column::energy), is_missing))
    return;
  if (!report.table.empty()) {
    std::vector<std::string> cures = report.notes;
    cures.emplace_back("Log the power or the energy counter too, or pass a --model");
    throw Error(
        "the samples give no energy: they have no power, no energy counter and no model, or lie "
        "too far apart",
        join(cures, "\n  "));
  }
  throw Error(options.since || options.until
                  ? "the samples give no energy within --since and --until"
                  : "the samples give no energy",
              "A device needs two samples in time");
}

/// One pass from rows to a report.
class Summation {
 public:
  explicit Summation(const EnergyOptions& options)
      : options_(options), grouping_(levels_of(options)), models_(options.models, options.gpu) {
    validate(options);
    for (const std::string& name : grouping_.extra_labels()) labels_.unseen[name] = name;
    if (!options.sacct.empty()) {
      const auto zone = time_zone_of(
          {.utc_offset_s = options.sacct_utc_offset_s, .time_zone = options.sacct_time_zone});
      energy::SacctFile file = energy::read_sacct(options.sacct, zone);
      sacct_zone_ = zone ? ZoneUse{.has_zone = true} : file.zone_use;
      jobs_.emplace(std::move(file.jobs));
    }
    energy::RollupOptions rules{.models = &models_,
                                .jobs = jobs_ ? &*jobs_ : nullptr,
                                .spread_idle = options.spread_idle,
                                .max_gap_s = options.max_gap_s};
    rules.since_s = options.since.value_or(rules.since_s);
    rules.until_s = options.until.value_or(rules.until_s);
    rollup_.emplace(grouping_, rules);
  }

  ModelSelector& models() { return models_; }

  void add(Samples& batch, ZoneUse zone_use) {
    if (jobs_) check_zones_match(zone_use, sacct_zone_, options_.sacct);
    if ((options_.since || options_.until) && !batch.has(column::timestamp)) {
      throw Error("there are no dates for --since and --until to select by", "Leave those out");
    }
    labels_.check_off(batch, false, "--by");
    cleaner_.clean(batch, cleaning_);
    rollup_->add(batch);
  }

  void add_rows(const Samples& samples, std::span<const std::size_t> rows, ZoneUse zone_use) {
    const std::vector<double> times = row_times(samples);
    for (std::size_t end = 0, begin = 0; begin < rows.size(); begin = end) {
      // Cleaning needs the rows of one scrape together.
      end = std::min(begin + batch_rows, rows.size());
      while (end < rows.size() && times[rows[end]] == times[rows[end - 1]]) ++end;
      Samples batch = samples.select(rows.subspan(begin, end - begin));
      add(batch, zone_use);
    }
  }

  EnergyReport finish() {
    labels_.check_off({}, !options_.allow_no_energy, "--by");
    const energy::Totals totals = rollup_->finish();
    EnergyReport report = report_of(totals, options_);
    const bool model_mattered =
        grouping_.splits_boards() || std::ranges::any_of(totals, [](const auto& group) {
          return group.second.model_j > 0 || group.second.gap_s > 0;
        });
    if (model_mattered) {
      if (auto error = models_.unused_models(); error && !options_.allow_unused_models)
        throw std::move(*error);
      report.notes = models_.take_notes();
    }
    append(report.notes, cleaning_.findings());
    append(report.notes, rollup_->notes());
    report.warnings = rollup_->warnings();
    if (jobs_) append(report.warnings, jobs_->warnings());
    require_energy(report, options_);
    return report;
  }

 private:
  const EnergyOptions& options_;
  energy::Grouping grouping_;
  ModelSelector models_;
  std::optional<energy::JobSchedule> jobs_;
  ZoneUse sacct_zone_;
  WantedColumns labels_;
  Cleaner cleaner_;
  ReadReport cleaning_;
  std::optional<energy::Rollup> rollup_;
};

InputReader::PartSink part_sink(Summation& summation, const EnergyOptions& options) {
  if (options.gpu) return {};
  return [&](const std::string& name, const Gpu& gpu) { summation.models().add_part(name, gpu); };
}

EnergyReport sum_inputs(InputReader& reader, EnergyOptions options) {
  const ReadOptions& read = reader.options();
  if (!options.since) options.since = read.since;
  if (!options.until) options.until = read.until;
  if (!options.sacct_utc_offset_s && options.sacct_time_zone.empty()) {
    options.sacct_utc_offset_s = read.utc_offset_s;
    options.sacct_time_zone = read.time_zone;
  }
  Summation streamed(options);
  const bool is_whole = reader.merge_by_time(part_sink(streamed, options));
  try {
    for (Samples batch; reader.next(batch);) streamed.add(batch, reader.report().zone_use());
    return streamed.finish();
  } catch (const energy::OutOfOrder&) {
    const auto again = is_whole ? reader.reopen() : nullptr;
    if (!again) throw;
    Summation sorted(options);
    again->merge_by_time(part_sink(sorted, options));
    const Samples samples = collect(*again);
    sorted.add_rows(samples, energy::sorted_by_time(samples), again->report().zone_use());
    reader.take_report_of(*again);
    return sorted.finish();
  }
}

}  // namespace

void validate(const EnergyOptions& options) {
  [[maybe_unused]] const energy::Grouping checked(levels_of(options));
  if (options.since && options.until && *options.since > *options.until) {
    throw UsageError("--since is after --until");
  }
  if (!(options.max_gap_s.value_or(1) > 0)) {
    throw UsageError("the longest step that is no gap must be above 0");
  }
  if (!std::isfinite(options.price_per_kwh.value_or(0))) {
    throw UsageError("the price must be a number");
  }
  if (const double carbon = options.carbon_g_per_kwh.value_or(0); !(carbon >= 0)) {
    throw UsageError(fmt::format("the carbon factor is {}, but it cannot be below 0", carbon));
  }
}

ReadOptions reading_for(const EnergyOptions& options, ReadOptions reading) {
  for (const Model& model : options.models) append(reading.extra_columns, model.extra_columns());
  const energy::Grouping grouping(levels_of(options));
  append(reading.extra_labels, grouping.extra_labels());
  reading.needs_counters = grouping.splits_boards() || !options.models.empty();
  if (options.gpu) reading.gpu = options.gpu->name;
  if (grouping.splits_boards()) reading.extra_columns.emplace_back(column::process_util);
  return reading;
}

EnergyReport sum_energy(SampleReader& reader, const EnergyOptions& options) {
  if (auto* inputs = dynamic_cast<InputReader*>(&reader)) return sum_inputs(*inputs, options);
  Summation summation(options);
  for (Samples batch; reader.next(batch);) summation.add(batch, {});
  return summation.finish();
}

EnergyReport sum_table(const Samples& samples, const EnergyOptions& options, ZoneUse zone_use) {
  const auto sum = [&](const std::vector<std::size_t>& rows) {
    Summation summation(options);
    summation.add_rows(samples, rows, zone_use);
    return summation.finish();
  };
  try {
    return sum(energy::merged_runs(samples));
  } catch (const energy::OutOfOrder&) {
    return sum(energy::sorted_by_time(samples));
  }
}

EnergyReport sum_energy(const Samples& samples, const EnergyOptions& options) {
  return sum_table(samples, options, {});
}

EnergyReport combine_energy(const Samples& tables, const EnergyOptions& options) {
  validate(options);
  EnergyReport report =
      report_of(energy::sum_rows(energy::Grouping(levels_of(options)), tables), options);
  require_energy(report, options);
  return report;
}

}  // namespace wattbridge
