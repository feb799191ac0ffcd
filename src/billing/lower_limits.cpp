#include "billing/lower_limits.hpp"

#include <algorithm>
#include <cmath>

#include "wattbridge/forecast.hpp"

namespace wattbridge::billing {
namespace {

constexpr std::size_t sample_size = 2000;

template <class Drawn>
Samples rows_of(const Drawn& drawn) {
  Samples rows(drawn.size());
  std::size_t row = 0;
  for (const auto& [lot, snapshot] : drawn) {
    const auto set = [&](std::string_view name, double value) {
      if (!is_missing(value)) rows.add_numbers(name)[row] = value;
    };
    set(column::power, snapshot.power_w);
    set(column::power_limit, snapshot.limit_w);
    for (std::size_t k = 0; k < counter_count; ++k)
      set(counter_specs()[k].name, snapshot.counters.values[k]);
    ++row;
  }
  rows.set_clean(true);
  return rows;
}

void add_row(BillTable& table, const ScenarioForecast& scenario) {
  const std::size_t row = table.rows.size();
  table.rows.resize(row + 1);
  table.rows.add_text(column::gpu).set(row, scenario.gpu);
  table.rows.add_numbers(column::power_limit)[row] = scenario.power_limit_w;
  for (const auto& [name, ratio] :
       {std::pair<std::string, Estimate>{"energy", scenario.energy_ratio},
        {"time", scenario.time_ratio}}) {
    table.rows.add_numbers(name + "_percent")[row] = 100 * ratio.value;
    table.rows.add_numbers(name + "_low_percent")[row] = 100 * ratio.low;
    table.rows.add_numbers(name + "_high_percent")[row] = 100 * ratio.high;
  }
}

}  // namespace

void LowerLimits::add(const energy::Moment& moment) {
  const energy::Snapshot& snapshot = moment.snapshot;
  if (!(snapshot.counters.activity() >= quiet_activity && snapshot.power_w > 0)) return;
  // The lot comes from the row itself, so the order of the input does not matter, and a row that
  // stands for more time has better odds.
  const double lot = static_cast<double>(std::hash<double>()(snapshot.time_s + snapshot.power_w)) /
                     std::fmax(moment.usual_step_s, 1e-3);
  Drawn& drawn = parts_[snapshot.board->gpu];
  if (drawn.size() == sample_size) {
    if (lot >= drawn.rbegin()->first) return;
    drawn.erase(std::prev(drawn.end()));
  }
  drawn.emplace(lot, snapshot);
}

BillTable LowerLimits::table() const {
  BillTable table{.columns = {"gpu", "power_limit_w", "energy_percent", "energy_low_percent",
                              "energy_high_percent", "time_percent", "time_low_percent",
                              "time_high_percent"}};
  for (const auto& [name, drawn] : parts_) {
    const CatalogueEntry* entry = lookup_gpu(name);
    const std::optional<Gpu> gpu = given_ && (entry == nullptr || same_part(name, given_->name))
                                       ? given_
                                   : entry != nullptr ? std::optional(entry->gpu)
                                                      : std::nullopt;
    if (!gpu) continue;
    double limit_w = missing;
    for (const auto& [lot, snapshot] : drawn) limit_w = std::fmin(limit_w, snapshot.limit_w);
    const Forecast lower = forecast(rows_of(drawn), {.gpu = gpu});
    for (const ScenarioForecast& scenario : lower.jobs.front().scenarios) {
      if (scenario.can_run() &&
          scenario.power_limit_w < (is_missing(limit_w) ? gpu->tdp_w : limit_w))
        add_row(table, scenario);
    }
  }
  return table;
}

}  // namespace wattbridge::billing
