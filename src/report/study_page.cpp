#include "report/study_page.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "report/study_figures.hpp"
#include "study/findings.hpp"

namespace wattbridge::report {
namespace {

std::string_view meaning_of(Split split) {
  return split == Split::rows
             ? "Test rows are drawn at random, so the fits have met the same programs at other "
               "sizes or clocks. This is the error on programs that a model was calibrated with."
             : "Test rows are held out in whole groups, on every GPU, so no fit has met their "
               "like. "
               "This is the error to expect on new work.";
}

Html summary(const StudyResults& results) {
  const SplitResults& split = results.splits.front();
  const std::vector<std::size_t> targets = headline_targets(results);
  Html figures;
  const auto add = [&](Condition condition, std::string_view role) {
    const double error = summarise(split, targets, condition, results.table_budget()).mean;
    figures += tile(is_missing(error) ? "gap" : fmt::format("{:.1f}%", error),
                    fmt::format("{}: {}", describe(condition).title, role), colour_of(condition));
  };
  add(Condition::physical, "the default method");
  add(Condition::gated, "the paper's method");
  add(Condition::naive_few, "the few labels alone");
  add(Condition::direct_transfer, "no adaptation");
  add(Condition::oracle, "every label");
  return tiles(figures) +
         element("p", "Errors are mean absolute percentage errors (MAPE) of power. " +
                          split_finding(results));
}

Html accuracy(const StudyResults& results) {
  Html content;
  for (const SplitResults& split : results.splits) {
    content += element("h3", split.title()) + element("p", meaning_of(split.split)) +
               accuracy_figure(results, split) + table(accuracy_table(results, split));
  }
  return section(
      "How accurate is each method?",
      repeats_legend(results) +
          " The best method with few labels is in bold. (The paper's Figure 2 and Table 2.)",
      content);
}

Html curves(const StudyResults& results) {
  if (results.options.curve_counts.empty() && results.options.curve_percents.empty()) return {};
  Html tables;
  for (const SplitResults& split : results.splits) {
    for (const PlatformSet& set : overall_sets(results)) {
      tables += table(curve_table(results, split, set));
    }
  }
  return section("How many labels are needed?",
                 "Labels are drawn at random from the pool, and the test set stays the same. Bands "
                 "are one standard deviation. A point is left out where a target is too small. "
                 "(The paper's Figure 3.)",
                 curve_figure(results) + folded("The figures behind the curves", tables));
}

Html gains(const StudyResults& results) {
  Html content;
  for (const SplitResults& split : results.splits)
    content += table(reduction_table(results, split));
  if (results.pooled && results.targets().size() > 1) {
    content += element("h3", "Gain against distance") + distance_figure(results);
  }
  return section("How large is the gain?",
                 "The share of one method's error that another removes; below zero it adds error. "
                 "The t-interval is over the n targets, so one target has none. It is tinted where "
                 "it excludes zero.",
                 content);
}

Html ablations(const StudyResults& results) {
  if (!results.options.ablations) return {};
  Html content;
  for (const SplitResults& split : results.splits) content += table(ablation_table(results, split));
  return section("Which parts matter?",
                 "Each row changes one thing in the bold method above it. Red is worse and green "
                 "is better by more than the deviation between repeats. Descriptors are constants "
                 "to a base with one source, so they get a second test with several, against the "
                 "row above. (The paper's Table 3.)",
                 content);
}

Html claims(const StudyResults& results) {
  if (!results.options.claims) return {};
  Html content;
  for (const SplitResults& split : results.splits) {
    for (const Table& one : claim_tables(results, split)) content += table(one);
  }
  return section(
      "When do the paper's claims hold?",
      "Gated is tried with each number of sources, with and without a base scaled by TDP, "
      "at each share of labels, and with fewer counters. Green meets the paper's figure.",
      content);
}

/// The figure for the first split, with that of the other folded away.
Html for_each_split(const StudyResults& results,
                    Html (*figure)(const StudyResults&, const SplitResults&)) {
  Html content;
  for (const SplitResults& split : results.splits) {
    content += &split == &results.splits.front()
                   ? element("h3", split.title()) + figure(results, split)
                   : folded(split.title(), figure(results, split));
  }
  return content;
}

Html diagnostics(const StudyResults& results) {
  return section("Predicted against measured",
                 "Each dot is a test row of the first repeat. On the dashed line it is exact.",
                 for_each_split(results, agreement_figure)) +
         section("Where are the errors?",
                 "Error per workload over all repeats, ranked by that of the default method.",
                 for_each_split(results, workload_figure)) +
         section("Can the intervals be trusted?",
                 "An honest 90% interval reaches the dashed line. Short of it, it is too narrow.",
                 coverage_figure(results));
}

Html definitions(const StudyResults& results) {
  Html terms;
  const auto define = [&](std::string_view term, std::string_view meaning) {
    terms += element("dt", term) + element("dd", meaning);
  };
  for (const ConditionInfo& info : main_conditions()) define(info.title, info.definition);
  define("The source's own row",
         "The source as its own target. Direct-transfer is the frozen base on the source's test "
         "set, so it equals the Oracle. Gated and Physical adapt the source's model with a few "
         "labels that it has already seen. Naive-few has those labels alone.");
  for (const ConditionInfo& info : ablation_conditions()) {
    if (results.options.ablations) define(info.title, info.definition);
  }
  return element("dl", terms);
}

Html method(const StudyResults& results) {
  Html content = table(platform_table(results));
  for (const std::string& note : results.notes) content += element(R"(p class="note")", note);
  return section(
      "How it was measured",
      fmt::format("Each GPU's table is cut once into a test set of about {:g}% and a pool. Fits "
                  "and usual maxima see the pool alone. The base regressor is {}, and the seed is "
                  "{}. The deviations do not cover the choice of test set: try another seed.",
                  results.options.test_percent, results.options.base_name, results.options.seed),
      content + element("h4", "Definitions") + definitions(results));
}

}  // namespace

std::string study_page(const StudyResults& results) {
  std::vector<std::string> targets;
  for (const std::size_t target : results.targets()) {
    targets.push_back(results.platforms[target].name);
  }
  return page(
      {.title = fmt::format("study: from {} to {}", results.platforms[0].name, join(targets)),
       .headline = headline(results),
       .simulated = results.simulated(),
       .warnings = results.warnings},
      summary(results),
      accuracy(results) + curves(results) + gains(results) + ablations(results) + claims(results) +
          diagnostics(results) + method(results));
}

}  // namespace wattbridge::report
