#include "wattbridge/energy.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/processes.hpp"
#include "core/spelling.hpp"
#include "core/text.hpp"
#include "energy/sum.hpp"
#include "energy/summation.hpp"

namespace wattbridge {
namespace {

EnergyReport report_of(const energy::Grouping& grouping, const energy::Totals& totals,
                       const energy::PeriodNames& periods, const EnergyOptions& options) {
  energy::TotalsTable table = energy::totals_table(
      grouping, totals, periods,
      [&](const energy::Sum& sum) { return energy::energy_figures(sum, options); });
  return {.table = std::move(table.rows), .columns = std::move(table.columns)};
}

EnergyReport sum(const energy::Rows& rows, const EnergyOptions& given) {
  const EnergyOptions options = rows.completed(given);
  const std::vector<std::string> levels = energy::levels_of(options);
  std::optional<energy::Summation> summation;
  rows.feed(options, [&]() -> energy::Summation& {
    summation.emplace(options);
    summation->start(summation->grouping(levels), summation->rules());
    return *summation;
  });
  const energy::Totals totals = summation->finish();
  EnergyReport report = report_of(summation->grouping(levels), totals,
                                  {options.every, summation->zone(), summation->data()}, options);
  summation->describe(totals, report);
  return report;
}

energy::Grouping grouping_of(const EnergyOptions& options) {
  return energy::grouping_of(options, energy::levels_of(options), energy::groups_of(options));
}

}  // namespace

Every parse_every(std::string_view name) {
  if (const auto index = word_index("whole hour day week month", name))
    return static_cast<Every>(*index);
  throw UsageError(in_quotes(name) + " is no length of a period",
                   "Choose hour, day, week or month");
}

void validate(const EnergyOptions& options) {
  [[maybe_unused]] const energy::Grouping checked(energy::levels_of(options));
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
  for (const Model& model : options.models)
    std::ranges::copy(model.extra_columns(), std::back_inserter(reading.extra_columns));
  const energy::Grouping grouping = grouping_of(options);
  std::ranges::copy(grouping.extra_labels(), std::back_inserter(reading.extra_labels));
  if (!options.sacct.empty()) reading.extra_labels.emplace_back(energy::minor_number_label);
  if (options.gpu) reading.gpu = options.gpu->name;
  if (grouping.splits_boards()) reading.extra_columns.emplace_back(column::process_util);
  reading.needs_counters = grouping.splits_boards() || !options.models.empty();
  return reading;
}

EnergyReport sum_energy(SampleReader& reader, const EnergyOptions& options) {
  return sum(energy::Rows(reader), options);
}

EnergyReport sum_table(const Samples& samples, const EnergyOptions& options, ZoneUse zone_use) {
  return sum({samples, zone_use}, options);
}

EnergyReport sum_energy(const Samples& samples, const EnergyOptions& options) {
  return sum_table(samples, options, {});
}

EnergyReport combine_energy(const Samples& tables, const EnergyOptions& options) {
  validate(options);
  const energy::Grouping grouping = grouping_of(options);
  const auto zone =
      time_zone_of({.utc_offset_s = options.utc_offset_s, .time_zone = options.time_zone});
  energy::PeriodNames periods{options.every, zone.value_or(TimeZone())};
  const energy::Totals totals = energy::sum_rows(grouping, tables, periods);
  energy::require_energy(totals, options);
  return report_of(grouping, totals, periods, options);
}

}  // namespace wattbridge
