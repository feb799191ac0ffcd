#include "wattbridge/energy.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include <fmt/core.h>

#include "energy/job_schedule.hpp"
#include "energy/totals_table.hpp"
#include "predict/model_selector.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

EnergyReport report_of(const energy::Totals& totals, const EnergyOptions& options) {
  energy::TotalsTable table = energy::totals_table(
      energy::Grouping(options.by), totals,
      {.price_per_kwh = options.price_per_kwh, .carbon_g_per_kwh = options.carbon_g_per_kwh});
  return {.table = std::move(table.rows), .columns = std::move(table.columns)};
}

/// The stages from rows to totals.
class EnergyPipeline {
 public:
  explicit EnergyPipeline(const EnergyOptions& options)
      : options_(options),
        shelf_(options.models, options.gpu),
        rollup_(energy::Grouping(options.by), {.find_model =
                                                   [this](const energy::Snapshot& snapshot) {
                                                     return shelf_.find(snapshot.board.gpu,
                                                                        snapshot.counters);
                                                   },
                                               .spread_idle = options.spread_idle,
                                               .max_gap_s = options.max_gap_s}),
        assembler_([this](energy::Snapshot snapshot) {
          if (jobs_) jobs_->label(snapshot);
          rollup_.add(std::move(snapshot));
        }) {
    validate(options);
    if (!options.sacct.empty()) {
      jobs_.emplace(energy::read_sacct(options.sacct, TimeZone(options.sacct_utc_offset_s)).jobs);
    }
  }

  void add(const Samples& batch) { assembler_.add(batch); }

  EnergyReport finish() {
    assembler_.finish();
    const energy::Totals& totals = rollup_.finish();
    EnergyReport report = report_of(totals, options_);
    const bool model_mattered = report.table.has(energy::share_column) ||
                                std::ranges::any_of(totals, [](const auto& group) {
                                  return group.second.model_j > 0 || group.second.gap_s > 0;
                                });
    if (model_mattered) report.notes = shelf_.take_notes();
    append(report.notes, rollup_.notes());
    if (const std::size_t repeats = assembler_.repeated_rows(); repeats > 0) {
      report.notes.push_back(
          fmt::format("rows that repeat a device and a time, and count once: {}", repeats));
    }
    report.warnings = rollup_.warnings();
    if (jobs_) append(report.warnings, jobs_->warnings());
    return report;
  }

 private:
  const EnergyOptions& options_;
  ModelSelector shelf_;
  std::optional<energy::JobSchedule> jobs_;
  energy::Rollup rollup_;
  energy::SnapshotAssembler assembler_;
};

/// Dated rows by time. Rows that count from the start of their run go by run first.
std::vector<std::size_t> in_time_order(const Samples& samples) {
  const auto timestamps = samples.numbers(column::timestamp);
  const auto elapsed = samples.numbers(column::elapsed);
  const TextColumn* runs = samples.text(column::run);
  std::vector<std::size_t> rows(samples.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::sort(rows, {}, [&](std::size_t row) -> std::tuple<std::size_t, double, std::size_t> {
    if (!timestamps.empty() && !is_missing(timestamps[row])) return {0, timestamps[row], row};
    return {1 + (runs == nullptr ? 0 : runs->codes()[row]),
            elapsed.empty() ? 0 : std::fmax(elapsed[row], 0), row};
  });
  return rows;
}

}  // namespace

void validate(const EnergyOptions& options) {
  [[maybe_unused]] const energy::Grouping checked(options.by);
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

EnergyReport sum_energy(SampleReader& reader, const EnergyOptions& options) {
  EnergyPipeline pipeline(options);
  for (Samples batch; reader.next(batch);) pipeline.add(batch);
  return pipeline.finish();
}

EnergyReport sum_energy(const Samples& samples, const EnergyOptions& options) {
  EnergyPipeline pipeline(options);
  const std::vector<std::size_t> rows = in_time_order(samples);
  if (std::ranges::is_sorted(rows)) {
    pipeline.add(samples);
  } else {
    pipeline.add(samples.select(rows));
  }
  return pipeline.finish();
}

EnergyReport combine_energy(const Samples& tables, const EnergyOptions& options) {
  validate(options);
  return report_of(energy::sum_rows(energy::Grouping(options.by), tables), options);
}

}  // namespace wattbridge
