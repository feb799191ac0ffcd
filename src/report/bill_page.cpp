#include <algorithm>
#include <functional>
#include <numeric>

#include <fmt/core.h>

#include "billing/bill.hpp"
#include "billing/money.hpp"
#include "core/text.hpp"
#include "core/work_count.hpp"
#include "report/bill_chart.hpp"
#include "wattbridge/report.hpp"

namespace wattbridge {
namespace {

using namespace report;

using billing::Cents;
using billing::with_currency;

constexpr std::size_t most_table_rows = 2000;
constexpr std::size_t most_prices = 48;

struct Column {
  std::string_view name;
  std::string heading;
};

using RowName = std::function<std::string(std::size_t)>;

TableCell figure_cell(const Samples& rows, std::string_view name, std::size_t row) {
  if (rows.text(name) != nullptr) {
    const std::string time = short_time(rows.text_at(name, row));
    return {name == "period_start" && time.ends_with(" 00:00") ? time.substr(0, 10) : time};
  }
  const double value = rows.number_at(name, row);
  if (is_missing(value)) return {"-"};
  if (name.ends_with("_cents")) return {billing::money_text(value)};
  if (name.ends_with("change_percent"))
    return {fmt::format("{:+.1f}%", std::abs(value) < 0.05 ? 0 : value)};
  if (contains(name, "_per_")) return {rate_text(value)};
  if (name == "gpus" || name == "work" || name.ends_with("_w") || name.ends_with("_c"))
    return {amount_text(value, 0)};
  const double low = rows.number_at("low_kwh", row);
  const double high = rows.number_at("high_kwh", row);
  if (name != "energy_kwh" || !(high - low > std::max(0.001 * value, 0.01)))
    return {amount_text(value, 2)};
  return {amount_text(value, 2),
          fmt::format("{} to {}", amount_text(low, 2), amount_text(high, 2))};
}

/// Columns with no value in any row are left out. `name_of` fills the first. The rows of `totals`
/// go below, the last as the total and any before it as the rows that there was no room for.
Html figures_table(std::string title, std::string_view first, const Samples& rows,
                   const RowName& name_of, std::vector<Column> columns,
                   const Samples& totals = {}) {
  std::erase_if(columns, [&](const Column& column) {
    return rows.text(column.name) == nullptr &&
           std::ranges::all_of(rows.numbers(column.name), is_missing);
  });
  Table made{.title = std::move(title), .heading = {std::string(first)}};
  for (const Column& column : columns) {
    made.heading.emplace_back(column.heading);
    if (rows.text(column.name) != nullptr) ++made.label_columns;
  }
  const auto cells_of = [&](std::string name, const Samples& own, std::size_t row) {
    std::vector<TableCell> cells = {{std::move(name)}};
    for (const Column& column : columns)
      cells.push_back(own.has(column.name) ? figure_cell(own, column.name, row) : TableCell());
    return cells;
  };
  for (std::size_t row = 0; row < std::min(rows.size(), most_table_rows); ++row)
    made.rows.push_back(cells_of(name_of(row), rows, row));
  if (rows.size() > most_table_rows)
    made.footnotes = {"The files beside this page have all the rows."};
  std::vector<std::vector<TableCell>> footer(totals.size());
  for (std::size_t row = 0; row < totals.size(); ++row)
    footer[row] = cells_of(row + 1 == totals.size() ? "Total" : "All other rows", totals, row);
  return table(made, footer);
}

/// The bill's tenants and its total, with the columns that only the page has.
struct Statement {
  explicit Statement(const Bill& bill) {
    std::vector<std::size_t> shown(std::min(bill.tenants.rows.size(), most_table_rows + 1));
    std::iota(shown.begin(), shown.end(), 0);
    rows = bill.tenants.rows.select(shown);
    const std::vector<Cents> costs = billing::rounded_costs(bill.tenants.rows);
    Cents others;
    for (std::size_t row = 0; row < costs.size(); ++row) {
      all.add(costs[row]);
      if (row >= most_table_rows) others.add(costs[row]);
      if (row < rows.size()) complete(rows, row, costs[row]);
    }
    totals.resize(costs.size() > most_table_rows ? 1 : 0);
    totals.append(bill.total.rows);
    complete(totals, 0, others);
    complete(totals, totals.size() - 1, all);
  }

  static void complete(Samples& table, std::size_t row, const Cents& cents) {
    const bool has_hours = table.has("gpu_hour_cost");
    table.add_numbers("cost_cents")[row] = cents.cost();
    table.add_numbers("energy_cents")[row] = has_hours ? cents.energy : missing;
    table.add_numbers("hours_cents")[row] = cents.hours;
    table.add_numbers("cost_per_kwh")[row] =
        table.number_at(has_hours ? "energy_cost" : "cost", row) /
        table.number_at("facility_kwh", row);
  }

  Samples rows;
  Samples totals;
  Cents all;
};

Html tenants_table(const Bill& bill, std::string title, const Samples& rows, const Samples& totals,
                   std::vector<Column> columns) {
  const TextColumn* starts = bill.tenants.rows.text("period_start");
  // The heading gives the time of a bill that has just one period.
  if (starts->codes().front() != starts->codes().back())
    columns.insert(columns.begin(), {"period_start", "From"});
  return figures_table(
      std::move(title), join(bill.by, " / "), rows,
      [&](std::size_t row) { return tenant_name(bill, rows, row); }, std::move(columns), totals);
}

std::string unit_of_work(const Bill& bill) { return bill.per == tokens_name ? "token" : "unit"; }

Html summary(const Bill& bill, const Statement& statement) {
  const auto total = [&](std::string_view name) { return bill.total.rows.number_at(name, 0); };
  Html all;
  const auto add = [&](double value, std::string_view meaning, std::string_view colour) {
    if (!is_missing(value)) all += tile(amount_text(value), meaning, colour);
  };
  if (const double change = total("cost_change_percent"); !is_missing(statement.all.cost())) {
    all +=
        tile(billing::money_text(statement.all.cost()),
             (bill.currency.empty() ? "cost" : bill.currency) +
                 (is_missing(change) ? "" : fmt::format(", {:+.1f}% on the period before", change)),
             "green");
  }
  add(total("energy_kwh"), "kWh in the GPU boards", "blue");
  add(total("host_kwh"), "kWh in the rest of the servers", "blue");
  if (bill.pue > 1) add(total("facility_kwh"), "kWh with the facility's share", "blue");
  add(total("co2e_kg"), "kg of CO2e", "green");
  add(total("unused_gpu_hours"), "GPU-hours unused, of " + amount_text(total("gpu_hours")),
      "orange");
  double peak_w = missing;
  for (const double watts : bill.hosts.rows.numbers("peak_total_w"))
    peak_w = std::fmax(peak_w, watts);
  add(peak_w / 1000, "kW in the boards at the peak", "violet");
  const double modelled = 100 * total("modelled_kwh") / total("energy_kwh");
  std::string coverage = fmt::format(
      "Sensors measured {:.4g}% of this energy, and a model gave {:.4g}%. There is no "
      "figure for {} GPU-hours, or {:.3g}% of the time, which the kWh leave out.",
      100 - modelled, modelled, amount_text(total("gap_hours")),
      100 * total("gap_hours") / total("gpu_hours"));
  if (total("unmetered_gpu_hours") > 0) {
    coverage += fmt::format(" For {} GPU-hours the server had no meter, so only the boards count.",
                            amount_text(total("unmetered_gpu_hours")));
  }
  return tiles(all) + element("p", coverage);
}

Html bill_section(const Bill& bill, const Statement& statement) {
  const bool has_cost = !is_missing(statement.all.cost());
  std::vector<Column> columns = {
      {"energy_kwh", "kWh"},
      {"host_kwh", "Server kWh"},
      {"facility_kwh", "Facility kWh"},
      {"cost_per_kwh", with_currency("Mean price", bill)},
      {"energy_cents", with_currency("Energy", bill)},
      {"gpu_hours", "GPU-hours"},
      {"hours_cents", with_currency("GPU time", bill)},
      {"cost_cents", with_currency("Cost", bill)},
      {has_cost ? "cost_change_percent" : "kwh_change_percent", "Change"}};
  if (bill.pue == 1 && !statement.rows.has("host_kwh")) columns.erase(columns.begin() + 2);
  Html content = timeline_chart(bill) + tenants_table(bill, "Energy and cost", statement.rows,
                                                      statement.totals, std::move(columns));
  columns = {{"co2e_kg", "kg CO2e"},
             {"unused_gpu_hours", "Unused GPU-hours"},
             {"gap_hours", "Hours with no figure"},
             {"unmetered_gpu_hours", "Hours with no server meter"},
             {"modelled_kwh", "Modelled kWh"}};
  std::erase_if(columns, [&](const Column& column) {
    return !(bill.total.rows.number_at(column.name, 0) > 0);
  });
  if (!columns.empty())
    content +=
        tenants_table(bill, "Further figures", statement.rows, bill.total.rows, std::move(columns));
  return section(
      "The bill",
      "A tenant pays for the idle power of what it holds. Unlabelled is work with no name "
      "or no group, and unallocated is GPUs that nobody held. Small figures are 90% "
      "intervals, and a change is from the period before.",
      content);
}

/// A long series of prices is given by its range.
void add_prices(Table& table, const Samples& prices, std::string_view item,
                const std::string& unit) {
  std::vector<std::size_t> rows;
  Period range = no_time;
  for (std::size_t row = 0; row < prices.size(); ++row) {
    const double value = prices.number_at("value", row);
    if (prices.text_at("item", row) != item || is_missing(value)) continue;
    rows.push_back(row);
    range.add({value, value});
  }
  if (rows.size() > most_prices) {
    table.rows.push_back({{unit},
                          {count_of(rows.size(), "figure") + ", which report.json lists"},
                          {fmt::format("{:g} to {:g}", range.start_s, range.end_s)}});
    return;
  }
  for (const std::size_t row : rows) {
    table.rows.push_back({{unit},
                          {std::string(prices.text_at("applies", row))},
                          {fmt::format("{:.10g}", prices.number_at("value", row))}});
  }
}

Html prices_section(const Bill& bill, const Statement& statement) {
  Table prices{
      .title = "Prices and factors", .heading = {"What", "Applies", "Figure"}, .label_columns = 2};
  add_prices(prices, bill.prices.rows, "kwh", with_currency("Price of a kWh", bill));
  add_prices(prices, bill.prices.rows, "gpu_hour", with_currency("Price of a GPU-hour", bill));
  add_prices(prices, bill.prices.rows, "carbon_g", "Grams of CO2e for a kWh");
  if (prices.rows.empty() && bill.pue == 1) return {};
  prices.rows.push_back({{"PUE"}, {"always"}, {fmt::format("{:g}", bill.pue)}});
  std::string sum = statement.rows.has("host_kwh")
                        ? "Server kWh are what a server's own meter shows beyond its boards, "
                          "shared by the GPU-hours "
                          "held at each moment. Facility kWh are the sum of both, times the PUE."
                        : "Facility kWh are the boards' kWh times the PUE.";
  if (!is_missing(statement.all.energy))
    sum += " Each is charged at the price of its time, which makes a tenant's mean price.";
  if (!is_missing(statement.all.hours))
    sum += " GPU time is the GPU-hours held, times their price.";
  if (!is_missing(statement.all.cost()))
    sum += " Money is rounded so that the rows sum to the total, and tenants.csv has every digit.";
  return section("The sum", sum, table(prices));
}

Html work_section(const Bill& bill, const Statement& statement) {
  if (bill.per.empty()) return {};
  std::vector<std::size_t> counted;
  for (std::size_t row = 0; row < statement.rows.size(); ++row) {
    if (!is_missing(statement.rows.number_at("work", row))) counted.push_back(row);
  }
  const std::string unit = unit_of_work(bill);
  return section(
      "The work",
      fmt::format(
          "Only the pods and jobs that report {} count here. Idle is their energy while that "
          "count stood still. Joules are the boards' own, and the cost is all that the bill "
          "charges for that time.",
          bill.per),
      tenants_table(bill, "By " + unit, statement.rows.select(counted), bill.total.rows,
                    {{"work", bill.per == tokens_name ? "Tokens" : bill.per},
                     {"counted_kwh", "kWh"},
                     {"idle_kwh", "Of that, idle"},
                     {"j_per_unit", "J a " + unit},
                     {"busy_j_per_unit", "J a " + unit + " without idle"},
                     {"cost_per_1000", with_currency("Cost of 1,000", bill)}}));
}

Html heat_section(const Bill& bill) {
  const Samples& rows = bill.hot.rows;
  if (rows.empty()) return {};
  const auto name_of = [&](std::size_t row) {
    std::vector<std::string> parts;
    for (const BoardField& field : board_fields)
      parts.emplace_back(rows.text_at(field.column, row));
    std::erase(parts, "");
    return parts.empty() ? "the device" : join(parts, " / ");
  };
  return section(
      "The hot boards",
      "These boards said that they lowered their clocks for heat. Their tenants got less "
      "work for their hours, so check their cooling.",
      figures_table("Slowed for heat", "Board", rows, name_of,
                    {{"hot_hours", "Hours"},
                     {"hot_percent", "% of its time"},
                     {"highest_temp_c", "Highest °C"}}));
}

Html waste_section(const Bill& bill) {
  const Samples& rows = bill.waste.rows;
  double unheld_hours = 0;
  double unheld_kwh = 0;
  for (std::size_t row = 0; row < bill.tenants.rows.size(); ++row) {
    if (bill.tenants.rows.text_at("share", row) != "unallocated") continue;
    unheld_hours += bill.tenants.rows.number_at("gpu_hours", row);
    unheld_kwh += std::fmax(bill.tenants.rows.number_at("energy_kwh", row), 0);
  }
  const Bill names{.by = {"namespace", "pod", "job"}};
  if (!bill.only.empty() && rows.empty()) return {};
  Html content;
  if (bill.only.empty()) {
    content = element(
        "p", fmt::format("GPUs that nobody held stood by for {} GPU-hours, and used {} kWh.",
                         amount_text(unheld_hours), amount_text(unheld_kwh)));
  }
  if (!rows.empty()) {
    content += figures_table("The pods and jobs that left the most unused", "Pod or job", rows,
                             [&](std::size_t row) { return tenant_name(names, rows, row); },
                             {{"unused_gpu_hours", "Unused GPU-hours"},
                              {"gpu_hours", "GPU-hours held"},
                              {"unused_kwh", "Unused kWh"},
                              {"energy_kwh", "kWh"}});
  }
  return section(
      "The waste",
      is_missing(bill.total.rows.number_at("unused_gpu_hours", 0))
          ? "The samples have no activity counters, so it is not known which GPUs were in use."
          : "A GPU or a slice is unused while someone holds it and every activity counter is under "
            "0.5%.",
      content);
}

Html headroom_section(const Bill& bill) {
  const Samples& hosts = bill.hosts.rows;
  const Samples& limits = bill.limits.rows;
  Html content = figures_table("Watts by host and period", "Host", hosts,
                               [&](std::size_t row) {
                                 return std::string(hosts.text_at("host", row).empty()
                                                        ? "(all hosts)"
                                                        : hosts.text_at("host", row));
                               },
                               {{"period_start", "From"},
                                {"peak_at", "Peak at"},
                                {"gpus", "GPUs"},
                                {"mean_total_w", "Mean"},
                                {"p99_total_w", "99th percentile"},
                                {"peak_total_w", "Peak"},
                                {"limit_total_w", "Sum of limits"},
                                {"at_limit_percent", "% of time at the limit"}});
  if (!limits.empty()) {
    content += figures_table(
        "A lower power limit, by forecast: the same work while busy, in percent of today's", "Part",
        limits, [&](std::size_t row) { return std::string(limits.text_at("gpu", row)); },
        {{"power_limit_w", "Limit, W"},
         {"energy_percent", "Energy"},
         {"energy_low_percent", "at least"},
         {"energy_high_percent", "at most"},
         {"time_percent", "Run time"},
         {"time_low_percent", "at least"},
         {"time_high_percent", "at most"}});
  }
  return section("The headroom",
                 "These are the GPU boards alone, summed at the same moment and averaged over "
                 "--peak-window. A board that reports no limit counts with its TDP.",
                 content);
}

}  // namespace

std::string html_report(const Bill& bill) {
  const Statement statement(bill);
  const bool is_whole = bill.only.empty();
  Html body = bill_section(bill, statement) + prices_section(bill, statement) +
              work_section(bill, statement) + waste_section(bill);
  if (is_whole) {
    Html notes;
    for (const std::string& note : bill.notes) notes += element("li", note);
    body += headroom_section(bill) + heat_section(bill) +
            section("Notes", "What was assumed on the way.", element(R"(ul class="note")", notes));
  }
  return page(
      {.title = is_whole ? "energy report" : "energy report for " + bill.only,
       .headline = {fmt::format("{} kWh", amount_text(bill.total.rows.number_at("energy_kwh", 0))),
                    fmt::format(" from {} to {}, {}", short_time(bill.span.first),
                                short_time(bill.span.last), bill.span.time_zone)},
       .simulated = bill.simulated,
       .warnings = is_whole ? bill.warnings : bill.own_warnings,
       .sorts_tables = true},
      summary(bill, statement), body);
}

}  // namespace wattbridge
