#include "study/tables.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"

namespace wattbridge {
namespace {

TableCell spread_cell(const Summary& summary) {
  return {fmt::format("{:.1f}", summary.mean),
          is_missing(summary.standard_deviation)
              ? ""
              : fmt::format("± {:.1f}", summary.standard_deviation)};
}

/// The figure, or a gap that points to a footnote with its reason.
TableCell figure_cell(Table& table, const SplitResults& split, const PlatformSet& set,
                      Condition condition, Budget budget,
                      double Metrics::* metric = &Metrics::mape_percent) {
  for (const std::size_t platform : set.platforms) {
    const std::string& gap = split.cells.at({platform, condition, budget}).gap;
    if (gap.empty()) continue;
    const auto index = std::ranges::find(table.footnotes, gap) - table.footnotes.begin();
    if (index == std::ssize(table.footnotes)) table.footnotes.push_back(gap);
    return {"gap", fmt::format("[{}]", index + 1)};
  }
  return spread_cell(summarise(split, set.platforms, condition, budget, metric));
}

/// The Oracle has every label, so it does not compete.
Condition best_condition(const SplitResults& split, const PlatformSet& set, Budget budget,
                         double Metrics::* metric) {
  Condition best = Condition::oracle;
  double lowest = HUGE_VAL;
  for (const ConditionInfo& info : main_conditions()) {
    const double error = summarise(split, set.platforms, info.condition, budget, metric).mean;
    if (info.condition == Condition::oracle || !(error < lowest)) continue;
    lowest = error;
    best = info.condition;
  }
  return best;
}

void add_accuracy_row(Table& table, const SplitResults& split, const PlatformSet& set,
                      Budget budget, double Metrics::* metric) {
  const bool percent = metric == &Metrics::mape_percent;
  std::vector<TableCell> row = {{percent ? set.name : ""}, {percent ? "MAPE %" : "RMSE W"}};
  // On the source, Direct-transfer is the Oracle by another name.
  const bool ranked = set.platforms.front() != 0;
  const Condition best = best_condition(split, set, budget, metric);
  for (const ConditionInfo& info : main_conditions()) {
    row.push_back(figure_cell(table, split, set, info.condition, budget, metric));
    if (ranked && info.condition == best && best != Condition::oracle) {
      row.back().emphasis = Emphasis::best;
    }
  }
  table.rows.push_back(std::move(row));
}

std::string percent_text(double value) {
  return is_missing(value) ? "-" : fmt::format("{:.1f}%", value);
}

/// A change counts once it exceeds both deviations between repeats, and a rounding error.
Emphasis change(const Summary& from, const Summary& to) {
  const double noise = std::fmax(0.1, std::fmax(from.standard_deviation, to.standard_deviation));
  if (is_missing(to.standard_deviation) || !(std::abs(to.mean - from.mean) > noise))
    return Emphasis::none;
  return to.mean < from.mean ? Emphasis::better : Emphasis::worse;
}

/// The study's own setting is the first that was tried.
std::vector<TableCell> claim_row(const Claim& claim, std::span<const SettingResult> tried) {
  const auto cell = [&](const SettingResult& result) -> TableCell {
    const double figure = result.figure(claim);
    if (is_missing(figure)) return {"gap"};
    return {fmt::format("{:.1f}", figure), "",
            claim.margin(figure) >= 0 ? Emphasis::better : Emphasis::none};
  };
  std::map<const SettingResult*, double> margins;
  for (const SettingResult& result : tried) {
    const double margin = claim.margin(result.figure(claim));
    if (!is_missing(margin)) margins[&result] = margin;
  }
  const auto margin_of = [](const auto& entry) { return entry.second; };
  const SettingResult& best =
      margins.empty() ? tried.front() : *std::ranges::max_element(margins, {}, margin_of)->first;
  const auto holding =
      std::ranges::count_if(margins, [](double margin) { return margin >= 0; }, margin_of);
  return {{std::string(claim.title)},
          {margins.empty() ? "" : best.setting.text()},
          cell(best),
          cell(tried.front()),
          {fmt::format("{} {:g}", claim.is_upper_bound() ? "at most" : "at least", claim.bound)},
          {fmt::format("{} of {}", holding, margins.size())}};
}

}  // namespace

std::string Table::text() const {
  // Figures and their details align apart, so that decimal points line up.
  std::vector<std::size_t> detail_widths(heading.size(), 0);
  const auto width = [](const std::string& detail) {
    return detail.size() - (detail.starts_with("±") ? 1 : 0);
  };
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      detail_widths[i] = std::max(detail_widths[i], width(row[i].detail));
    }
  }
  std::vector<std::vector<std::string>> lines = {heading};
  for (const auto& row : rows) {
    auto& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(detail_widths[i] - width(row[i].detail), ' ');
      line.push_back(row[i].text + (detail_widths[i] > 0 ? " " : "") + row[i].detail + padding);
    }
  }
  const std::string alignment = std::string(label_columns, 'l') + std::string(heading.size(), 'r');
  std::string text = printable(title) + "\n" + text_table(lines, alignment, 2);
  for (std::size_t i = 0; i < footnotes.size(); ++i) {
    text += fmt::format("  [{}] {}\n", i + 1, printable(footnotes[i]));
  }
  return text;
}

std::vector<PlatformSet> target_sets(const StudyResults& results) {
  std::vector<PlatformSet> sets;
  const std::vector<std::size_t> targets = results.targets();
  sets.reserve(targets.size() + 1);
  for (const std::size_t target : targets) {
    sets.push_back({results.platforms[target].name, {target}});
  }
  if (results.pooled && targets.size() > 1) {
    sets.push_back({fmt::format("Mean of {} targets", targets.size()), targets});
  }
  return sets;
}

std::vector<PlatformSet> overall_sets(const StudyResults& results) {
  std::vector<PlatformSet> sets = target_sets(results);
  return results.pooled ? std::vector{sets.back()} : sets;
}

Table accuracy_table(const StudyResults& results, const SplitResults& split) {
  Table table{.title = fmt::format("{}: error with {:g}% of the labels", split.title(),
                                   results.options.label_percent),
              .heading = {"GPU", ""},
              .label_columns = 2};
  for (const ConditionInfo& info : main_conditions()) table.heading.emplace_back(info.title);
  std::vector<PlatformSet> sets = target_sets(results);
  sets.insert(sets.begin(), {results.platforms[0].name + " (source)", {0}});
  for (const PlatformSet& set : sets) {
    add_accuracy_row(table, split, set, results.table_budget(), &Metrics::mape_percent);
    // Watts of different power classes do not average.
    if (set.platforms.size() == 1) {
      add_accuracy_row(table, split, set, results.table_budget(), &Metrics::rmse_w);
    }
  }
  return table;
}

Table reduction_table(const StudyResults& results, const SplitResults& split) {
  Table table{.title = split.title() + ": reduction in MAPE", .heading = {""}};
  std::vector<TableCell> distances = {{"Architectural distance"}};
  for (const std::size_t target : results.targets()) {
    table.heading.push_back(results.platforms[target].name);
    distances.push_back({fmt::format("{:.2f}", results.platforms[target].distance)});
  }
  if (results.pooled) table.heading.insert(table.heading.end(), {"Mean", "95% interval", "n"});
  for (const auto& [method, baseline, reduction] : comparisons(results, split)) {
    auto& row = table.rows.emplace_back();
    row.push_back({fmt::format("{} over {}", describe(method).title, describe(baseline).title)});
    for (const double value : reduction.per_target) row.push_back({percent_text(value)});
    if (!results.pooled) continue;
    row.push_back({percent_text(reduction.mean)});
    row.push_back({is_missing(reduction.low)
                       ? "none"
                       : fmt::format("[{:.1f}, {:.1f}]", reduction.low, reduction.high)});
    if (reduction.low > 0) row.back().emphasis = Emphasis::better;
    if (reduction.high < 0) row.back().emphasis = Emphasis::worse;
    row.push_back({std::to_string(reduction.n)});
  }
  distances.resize(table.heading.size());
  table.rows.push_back(std::move(distances));
  return table;
}

Table ablation_table(const StudyResults& results, const SplitResults& split) {
  Table table{.title = split.title() + ": ablations, MAPE %", .heading = {""}};
  const std::vector<PlatformSet> sets = target_sets(results);
  const Budget budget = results.table_budget();
  for (const PlatformSet& set : sets) table.heading.push_back(set.name);
  const auto add_row = [&](const ConditionInfo& info, Condition reference) {
    const bool in_full = info.condition == reference;
    std::vector<TableCell> row = {{fmt::format("{}{}", info.title, in_full ? ", in full" : ""), "",
                                   in_full ? Emphasis::best : Emphasis::none}};
    for (const PlatformSet& set : sets) {
      row.push_back(figure_cell(table, split, set, info.condition, budget));
      row.back().emphasis = change(summarise(split, set.platforms, reference, budget),
                                   summarise(split, set.platforms, info.condition, budget));
    }
    table.rows.push_back(std::move(row));
  };
  add_row(describe(Condition::gated), Condition::gated);
  for (const ConditionInfo& info : ablation_conditions()) {
    if (info.reference == Condition::physical) add_row(describe(info.reference), info.reference);
    add_row(info, info.reference);
  }
  return table;
}

Table curve_table(const StudyResults& results, const SplitResults& split, const PlatformSet& set) {
  Table table{.title = fmt::format("{}: MAPE % against labels ({})", split.title(), set.name),
              .heading = {"Labels"}};
  for (const Condition condition : curve_conditions()) {
    table.heading.emplace_back(describe(condition).title);
  }
  const auto add_row = [&](std::string name, Budget budget) {
    std::vector<TableCell> row = {{std::move(name)}};
    for (const Condition condition : curve_conditions()) {
      row.push_back(figure_cell(table, split, set, condition, budget));
    }
    table.rows.push_back(std::move(row));
  };
  for (const std::size_t count : results.options.curve_counts) {
    add_row(std::to_string(count), {.count = count});
  }
  for (const double percent : results.options.curve_percents) {
    add_row(fmt::format("{:g}%", percent), {.percent = percent});
  }
  return table;
}

std::vector<Table> claim_tables(const StudyResults& results, const SplitResults& split) {
  std::map<std::size_t, std::vector<SettingResult>> by_target;
  for (const SettingResult& result : split.settings) by_target[result.platform].push_back(result);
  std::vector<Table> tables;
  for (const auto& [target, tried] : by_target) {
    Table& table = tables.emplace_back(Table{
        .title = fmt::format("{}: the paper's claims ({})", split.title(),
                             results.platforms[target].name),
        .heading = {"", "Best setting", "Best [1]", "Usual [2]", "The paper", "Holds in"},
        .label_columns = 2,
        .footnotes = {"Chosen on the test set, so it flatters: see whether another seed agrees.",
                      tried.front().setting.text() + "."}});
    for (const Claim& claim : paper_claims()) table.rows.push_back(claim_row(claim, tried));
  }
  return tables;
}

Table platform_table(const StudyResults& results) {
  Table table{.title = "The data",
              .heading = {"GPU", "Role", "Rows", "Counters", "Distance"},
              .label_columns = 2};
  for (const SplitResults& split : results.splits) {
    table.heading.insert(table.heading.end(), {split.title() + ": test set", "Labels used"});
  }
  for (std::size_t i = 0; i < results.platforms.size(); ++i) {
    const PlatformInfo& platform = results.platforms[i];
    std::vector<TableCell> row = {{platform.name, platform.simulated ? "simulated" : ""},
                                  {platform.role == PlatformRole::target ? "target" : "source"},
                                  {std::to_string(platform.rows)},
                                  {std::to_string(platform.counters.size())},
                                  {fmt::format("{:.2f}", platform.distance)}};
    for (const SplitResults& split : results.splits) {
      const TestSet& set = split.test_sets[i];
      row.push_back({fmt::format("{} of {}", set.test_units, count_of(set.units, set.unit))});
      const bool adapted = platform.role != PlatformRole::further_source;
      row.push_back({fmt::format(
          "{} of {}", adapted ? results.table_budget().labels(set.pool_labels) : set.pool_labels,
          set.pool_labels)});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

}  // namespace wattbridge
