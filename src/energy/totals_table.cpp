#include "energy/totals_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::energy {
namespace {

constexpr double joules_per_kwh = 3.6e6;
constexpr std::string_view source_column = "source";
constexpr std::string_view noise_column = "noise_j";

/// The columns that add up from row to row.
constexpr std::array<std::pair<std::string_view, double Energy::*>, 6> additive_columns = {{
    {"seconds", &Energy::seconds},
    {"gap_s", &Energy::gap_s},
    {"counter_j", &Energy::counter_j},
    {"power_j", &Energy::power_j},
    {"model_j", &Energy::model_j},
    {"systematic_j", &Energy::systematic_j},
}};

std::string sources_of(const Energy& sum) {
  std::vector<std::string> names;
  for (const EnergySource& source : energy_sources) {
    if (sum.*source.joules > 0) names.emplace_back(source.name);
  }
  return join(names, "+");
}

std::vector<std::pair<std::string_view, double>> figures(const Energy& sum,
                                                         const Factors& factors) {
  const double joules = sum.seconds > 0 ? sum.joules() : missing;
  const double kwh = joules / joules_per_kwh;
  const double margin = sum.margin_j();
  std::vector<std::pair<std::string_view, double>> cells = {
      {column::energy, joules},
      {"low_j", std::max(joules - margin, 0.0)},
      {"high_j", joules + margin},
      {"energy_kwh", kwh},
      {"mean_w", joules / sum.seconds}};
  if (factors.price_per_kwh) cells.emplace_back("cost", kwh * *factors.price_per_kwh);
  if (factors.carbon_g_per_kwh) cells.emplace_back("co2e_g", kwh * *factors.carbon_g_per_kwh);
  for (const auto& [name, member] : additive_columns) cells.emplace_back(name, sum.*member);
  cells.emplace_back(noise_column, std::sqrt(sum.noise_j2));
  return cells;
}

double required_number(const Samples& rows, std::string_view name, std::size_t row) {
  const double value = rows.number_at(name, row);
  if (!(value >= 0)) {
    throw Error(fmt::format("row {} has no valid {}", row + 1, name),
                "Combine whole rows of energy tables, with all their columns");
  }
  return value;
}

}  // namespace

bool is_result_column(std::string_view name) {
  return name == share_column || name == source_column ||
         std::ranges::count(figures({}, {0, 0}), name,
                            [](const auto& cell) { return cell.first; }) > 0;
}

TotalsTable totals_table(const Grouping& grouping, const Totals& totals, const Factors& factors) {
  TotalsTable table{.columns = grouping.columns(), .rows = Samples(totals.size())};
  table.columns.emplace_back(source_column);
  for (const std::string& name : table.columns) table.rows.add_text(name);
  for (const auto& [name, value] : figures({}, factors)) {
    table.rows.add_numbers(table.columns.emplace_back(name));
  }

  std::size_t row = 0;
  for (const auto& [key, sum] : totals) {
    for (std::size_t k = 0; k < key.size(); ++k) {
      table.rows.add_text(table.columns[k]).set(row, key[k]);
    }
    table.rows.add_text(source_column).set(row, sources_of(sum));
    for (const auto& [name, value] : figures(sum, factors)) {
      table.rows.add_numbers(name)[row] = value;
    }
    ++row;
  }
  return table;
}

Totals sum_rows(const Grouping& grouping, const Samples& rows) {
  for (const std::string& name : grouping.columns()) {
    if (!rows.empty() && !rows.has(name)) {
      throw Error(fmt::format("the energy table has no column {}", name),
                  "Combine by the levels that it was summed by, or by fewer");
    }
  }
  Totals totals;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    GroupKey key;
    for (const std::string& name : grouping.columns()) key.emplace_back(rows.text_at(name, row));
    Energy sum{.noise_j2 = std::pow(required_number(rows, noise_column, row), 2)};
    for (const auto& [name, member] : additive_columns) {
      sum.*member = required_number(rows, name, row);
    }
    totals[key] += sum;
  }
  return totals;
}

}  // namespace wattbridge::energy
