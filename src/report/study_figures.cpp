#include "report/study_figures.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/charts.hpp"
#include "study/findings.hpp"

namespace wattbridge::report {
namespace {

constexpr std::array rivals = {Condition::gated, Condition::physical};

Html legend_of(std::span<const Condition> conditions) {
  std::vector<LegendEntry> entries;
  for (const Condition condition : conditions) {
    entries.push_back({describe(condition).title, colour_of(condition)});
  }
  return legend(entries);
}

Html pairs(const Html& panels) { return element(R"(div class="pairs")", grid(panels)); }

/// Direct-transfer can be so far off that the other bars would vanish beside it.
double accuracy_limit(const StudyResults& results, const SplitResults& split) {
  double adapted = 0;
  double direct = 0;
  for (const std::size_t target : results.targets()) {
    for (const ConditionInfo& info : main_conditions()) {
      const Summary error = summarise(split, {&target, 1}, info.condition, results.table_budget());
      double& longest = info.condition == Condition::direct_transfer ? direct : adapted;
      longest = std::fmax(longest, error.mean + std::fmax(error.standard_deviation, 0));
    }
  }
  return adapted > 0 ? std::clamp(direct, adapted, 1.4 * adapted) : direct;
}

Html curve_chart(const StudyResults& results, const SplitResults& split, const PlatformSet& set,
                 const std::vector<Budget>& budgets) {
  std::vector<double> xs;
  xs.reserve(budgets.size());
  for (const Budget& budget : budgets)
    xs.push_back(budget.percent + static_cast<double>(budget.count));
  Plot plot{.x = Axis::at(xs), .x_title = budgets[0].count > 0 ? "Labels" : "Share of labels, %"};
  double highest = summarise(split, set.platforms, Condition::oracle, results.table_budget()).mean;
  plot.series.push_back({Mark::dashes,
                         colour_of(Condition::oracle),
                         {{plot.x.low, highest}, {plot.x.high, highest}}});
  for (const Condition condition : curve_conditions()) {
    Series series{Mark::curve, colour_of(condition)};
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      const auto [mean, spread] = summarise(split, set.platforms, condition, budgets[i]);
      series.points.push_back({xs[i], mean, mean - spread, mean + spread});
      highest = std::fmax(highest, mean + std::fmax(spread, 0));
    }
    plot.series.push_back(std::move(series));
  }
  plot.y = Axis::covering(0, highest);
  return xy_chart(plot);
}

Html distance_chart(const StudyResults& results, const SplitResults& split) {
  const std::vector<std::size_t> targets = results.targets();
  const Reduction gain = comparisons(results, split).front().reduction;
  Series series{Mark::dots, colour_of(Condition::gated)};
  double farthest = 0;
  double lowest = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const PlatformInfo& target = results.platforms[targets[i]];
    series.points.push_back({.x = target.distance, .y = gain.per_target[i], .label = target.name});
    farthest = std::max(farthest, target.distance);
    lowest = std::fmin(lowest, gain.per_target[i]);
  }
  return xy_chart({Axis::covering(0, farthest),
                   Axis::covering(lowest, 100),
                   "Architectural distance from the source",
                   {series}});
}

Html workload_panel(const StudyResults& results, const SplitResults& split, std::size_t target) {
  constexpr std::size_t most_shown = 8;
  const auto error = [&](Condition condition, const std::string& name) {
    const auto& groups = results.cell(split, target, condition).groups;
    return groups.contains(name) ? groups.at(name).result().mape_percent : missing;
  };
  std::vector<std::pair<double, std::string>> ranked;
  for (const auto& [name, errors] : results.cell(split, target, Condition::physical).groups) {
    ranked.emplace_back(errors.result().mape_percent, name);
  }
  if (ranked.empty()) return {};
  std::ranges::sort(ranked, std::greater());
  const std::string subtitle =
      ranked.size() > most_shown
          ? fmt::format("MAPE of the worst {} of {}", most_shown, ranked.size())
          : "MAPE, worst first";
  ranked.resize(std::min(ranked.size(), most_shown));
  std::vector<Bar> bars;
  double longest = 0;
  for (const auto& [physical, name] : ranked) {
    bars.push_back({name, colour_of(Condition::gated), error(Condition::gated, name)});
    longest = std::fmax(longest, std::fmax(physical, bars.back().percent));
    bars.push_back({"", colour_of(Condition::physical), physical});
  }
  return panel(results.platforms[target].name, subtitle,
               bar_chart(bars, {.limit = longest, .long_labels = true}));
}

}  // namespace

std::string_view colour_of(Condition condition) {
  switch (condition) {
    case Condition::naive_few:
      return "violet";
    case Condition::gated:
      return "orange";
    case Condition::physical:
      return "blue";
    case Condition::oracle:
      return "green";
    default:
      return "grey";
  }
}

Html accuracy_figure(const StudyResults& results, const SplitResults& split) {
  const double limit = accuracy_limit(results, split);
  Html panels;
  for (const std::size_t target : results.targets()) {
    std::vector<Bar> bars;
    for (const ConditionInfo& info : main_conditions()) {
      const auto [mean, spread] =
          summarise(split, {&target, 1}, info.condition, results.table_budget());
      bars.push_back({std::string(info.title), colour_of(info.condition), mean, spread});
    }
    panels += panel(
        results.platforms[target].name,
        fmt::format("MAPE with {} of {}", results.cell(split, target, Condition::gated).labels,
                    count_of(split.test_sets[target].pool_labels, "label")),
        bar_chart(bars, {.limit = limit}));
  }
  return grid(panels);
}

Html curve_figure(const StudyResults& results) {
  std::array<std::vector<Budget>, 2> curves;
  for (const std::size_t n : results.options.curve_counts) curves[0].push_back({.count = n});
  for (const double p : results.options.curve_percents) curves[1].push_back({.percent = p});
  Html panels;
  for (const SplitResults& split : results.splits) {
    for (const PlatformSet& set : overall_sets(results)) {
      for (const std::vector<Budget>& budgets : curves) {
        if (budgets.empty()) continue;
        panels +=
            panel(split.title(), "MAPE %. " + set.name, curve_chart(results, split, set, budgets));
      }
    }
  }
  using enum Condition;
  return legend_of(std::array{naive_few, gated, physical, oracle}) + pairs(panels);
}

Html distance_figure(const StudyResults& results) {
  Html panels;
  for (const SplitResults& split : results.splits) {
    panels += panel(split.title(), "Reduction in MAPE of Gated over Direct-transfer, %",
                    distance_chart(results, split) +
                        element(R"(p class="note")", distance_finding(results, split)));
  }
  return pairs(panels);
}

Html coverage_figure(const StudyResults& results) {
  Html panels;
  for (const SplitResults& split : results.splits) {
    std::vector<Bar> bars;
    for (const std::size_t target : results.targets()) {
      std::string label = results.platforms[target].name;
      for (const Condition condition : rivals) {
        const auto [mean, spread] = summarise(split, {&target, 1}, condition,
                                              results.table_budget(), &Metrics::coverage_percent);
        bars.push_back({std::exchange(label, ""), colour_of(condition), mean, spread});
      }
    }
    panels += panel(split.title(), "Measurements inside the 90% interval",
                    bar_chart(bars, {.guide = 90, .long_labels = true}));
  }
  return legend_of(rivals) + pairs(panels);
}

Html agreement_figure(const StudyResults& results, const SplitResults& split) {
  Html panels;
  for (const std::size_t target : results.targets()) {
    for (const Condition condition : rivals) {
      const Cell& cell = results.cell(split, target, condition);
      panels += panel(results.platforms[target].name,
                      fmt::format("Predicted by {}, W", describe(condition).title),
                      cell.gap.empty() ? agreement_chart(split.test_sets[target].measured_w,
                                                         cell.predicted_w, colour_of(condition))
                                       : element(R"(p class="note")", "Gap. " + cell.gap));
    }
  }
  return pairs(panels);
}

Html workload_figure(const StudyResults& results, const SplitResults& split) {
  Html panels;
  for (const std::size_t target : results.targets()) {
    panels += workload_panel(results, split, target);
  }
  return legend_of(rivals) + grid(panels);
}

}  // namespace wattbridge::report
