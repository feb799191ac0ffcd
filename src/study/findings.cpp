#include "study/findings.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "study/tables.hpp"

namespace wattbridge {
namespace {

double error_of(const StudyResults& results, const SplitResults& split,
                std::span<const std::size_t> platforms, Condition condition) {
  return summarise(split, platforms, condition, results.table_budget()).mean;
}

std::string against_others(const StudyResults& results, std::span<const std::size_t> targets) {
  std::vector<std::string> others;
  const auto add = [&](Condition condition, std::string_view how) {
    const double error = error_of(results, results.splits[0], targets, condition);
    if (!is_missing(error)) others.push_back(fmt::format("{:.1f}% {}", error, how));
  };
  add(Condition::gated, "for the paper's gated method");
  add(Condition::naive_few, "from those labels alone");
  add(Condition::direct_transfer, "with no adaptation");
  if (others.empty()) return "";
  const std::string last = others.back();
  others.pop_back();
  return fmt::format(", against {}{}{}", join(others), others.empty() ? "" : " and ", last);
}

}  // namespace

std::vector<std::size_t> headline_targets(const StudyResults& results) {
  std::vector<std::size_t> targets = results.targets();
  std::erase_if(targets, [&](std::size_t target) {
    return results.cell(results.splits[0], target, Condition::physical).repeats.empty();
  });
  if (!results.pooled && !targets.empty()) targets.resize(1);
  return targets;
}

Headline headline(const StudyResults& results) {
  const SplitResults& split = results.splits[0];
  const std::vector<std::size_t> targets = headline_targets(results);
  if (targets.empty()) {
    return {fmt::format("The default method has no result with {:g}% of the labels. ",
                        results.options.label_percent),
            results.cell(split, results.targets()[0], Condition::physical).gap};
  }
  const std::string labels =
      targets.size() == 1
          ? fmt::format(
                "{} from the {}",
                count_of(results.cell(split, targets[0], Condition::physical).labels, "label"),
                results.platforms[targets[0]].name)
          : fmt::format("{:g}% of the labels of {} GPUs", results.options.label_percent,
                        targets.size());
  return {fmt::format("{} {}, the default method is off by {:.1f}% on {}",
                      results.simulated() ? "On simulated data, with" : "With", labels,
                      error_of(results, split, targets, Condition::physical),
                      lower_case(split.title())),
          against_others(results, targets) + "."};
}

std::string repeats_legend(const StudyResults& results) {
  if (results.options.repeats == 1) return "Figures are from one draw of labels.";
  return fmt::format("Figures are the mean ± SD of {} draws of labels and seeds, on one test set.",
                     results.options.repeats);
}

std::string split_finding(const StudyResults& results) {
  const auto rows = std::ranges::find(results.splits, Split::rows, &SplitResults::split);
  const auto unseen = std::ranges::find(results.splits, Split::workloads, &SplitResults::split);
  if (rows == results.splits.end() || unseen == results.splits.end()) return "";
  const std::vector<std::size_t> targets = headline_targets(results);
  const double on_rows = error_of(results, *rows, targets, Condition::oracle);
  const double on_unseen = error_of(results, *unseen, targets, Condition::oracle);
  if (is_missing(on_rows) || is_missing(on_unseen)) return "";
  return fmt::format("With every label, the Oracle is off by {:.1f}% on {} and {:.1f}% on {}.{}",
                     on_unseen, lower_case(unseen->title()), on_rows, lower_case(rows->title()),
                     on_rows < 0.8 * on_unseen
                         ? " Random rows flatter a model, since it has met their programs before."
                         : "");
}

std::string distance_finding(const StudyResults& results, const SplitResults& split) {
  if (!results.pooled) return "The targets are not one family, so their gains are not compared.";
  const Reduction gain = comparisons(results, split).front().reduction;
  if (gain.n < 3) {
    return fmt::format("A trend with distance needs three targets or more (n = {}).", gain.n);
  }
  std::vector<double> distances;
  std::vector<double> gains;
  const std::vector<std::size_t> targets = results.targets();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (is_missing(gain.per_target[i])) continue;
    distances.push_back(results.platforms[targets[i]].distance);
    gains.push_back(gain.per_target[i]);
  }
  const bool grows = grows_with(distances, gains);
  return fmt::format(
      "The gain of Gated over Direct-transfer {} with distance (n = {}).{}",
      grows ? "grows" : "does not grow steadily", gain.n,
      grows && gain.n == 3 ? " Three targets fall in that order by chance one time in six." : "");
}

}  // namespace wattbridge
