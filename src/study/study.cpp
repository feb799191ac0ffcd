#include "wattbridge/study.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "study/findings.hpp"
#include "study/tables.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t most_repeats = 1000;

void check_percent(std::string_view what, double percent, double most) {
  if (percent > 0 && percent <= most) return;
  throw UsageError(
      fmt::format("{} is {:g}%, but it must be above 0 and at most {:g}", what, percent, most));
}

template <class T>
void check_distinct(std::string_view what, const std::vector<T>& values) {
  if (std::set(values.begin(), values.end()).size() == values.size()) return;
  throw UsageError(fmt::format("one of the {} is given twice", what));
}

}  // namespace

void validate(const StudyOptions& options) {
  if (options.splits.empty()) throw UsageError("a study needs at least one split");
  check_distinct("splits", options.splits);
  if (options.repeats < 1 || options.repeats > most_repeats) {
    throw UsageError(fmt::format("the number of repeats is {}, but it must be from 1 to {}",
                                 options.repeats, most_repeats));
  }
  check_percent("the test share", options.test_percent, 90);
  check_percent("the share of labels", options.label_percent, 100);
  for (const double percent : options.curve_percents) {
    check_percent("a share of labels on the curve", percent, 100);
  }
  if (std::ranges::count(options.curve_counts, 0U) > 0) {
    throw UsageError("a count of labels on the curve is 0, but it must be at least 1",
                     "Direct-transfer already shows the error with no label");
  }
  check_distinct("curve's shares", options.curve_percents);
  check_distinct("curve's counts", options.curve_counts);
  validate(FitOptions{.extra_counters = options.extra_counters});
}

Study::Study(std::shared_ptr<const StudyResults> results) : results_(std::move(results)) {}

std::string Study::headline() const {
  const auto [claim, rest] = wattbridge::headline(*results_);
  return printable(claim + rest);
}

const std::vector<std::string>& Study::warnings() const { return results_->warnings; }

std::string Study::report() const {
  const StudyOptions& options = results_->options;
  std::vector<std::string> parts = {headline() + "\n"};
  for (const SplitResults& split : results_->splits) {
    parts.push_back(accuracy_table(*results_, split).text());
    parts.push_back(reduction_table(*results_, split).text());
    if (options.ablations) parts.push_back(ablation_table(*results_, split).text());
    for (const Table& table : claim_tables(*results_, split)) parts.push_back(table.text());
    if (options.curve_percents.empty() && options.curve_counts.empty()) continue;
    for (const PlatformSet& set : overall_sets(*results_)) {
      parts.push_back(curve_table(*results_, split, set).text());
    }
  }
  parts.push_back(repeats_legend(*results_) +
                  (results_->simulated() ? " The data is simulated.\n" : "\n"));
  for (const std::string& note : results_->notes) parts.back() += fmt::format("Note: {}\n", note);
  return join(parts, "\n");
}

}  // namespace wattbridge
