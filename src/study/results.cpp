#include "study/results.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {

std::size_t Budget::labels(std::size_t pool_labels) const {
  if (count > 0) return count;
  return static_cast<std::size_t>(std::lround(percent / 100 * static_cast<double>(pool_labels)));
}

std::string SplitResults::title() const {
  if (split == Split::rows) return "Random rows";
  std::set<std::string> units;
  // The source comes first, and figures are about the targets.
  for (const TestSet& set : std::span(test_sets).subspan(1)) units.insert(set.unit + "s");
  return "Unseen " + join(std::vector(units.begin(), units.end()), " or ");
}

std::vector<std::size_t> StudyResults::targets() const {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < platforms.size(); ++i) {
    if (platforms[i].role == PlatformRole::target) found.push_back(i);
  }
  return found;
}

bool StudyResults::simulated() const {
  return std::ranges::any_of(platforms, &PlatformInfo::simulated);
}

const Cell& StudyResults::cell(const SplitResults& split, std::size_t platform,
                               Condition condition) const {
  return split.cells.at({platform, condition, table_budget()});
}

Summary summarise(const SplitResults& split, std::span<const std::size_t> platforms,
                  Condition condition, Budget budget, double Metrics::* metric) {
  std::vector<double> repeats;
  for (const std::size_t platform : platforms) {
    const Cell& cell = split.cells.at({platform, condition, budget});
    if (cell.repeats.empty()) return {};
    repeats.resize(cell.repeats.size(), 0);
    for (std::size_t i = 0; i < repeats.size(); ++i) {
      repeats[i] += cell.repeats[i].*metric / static_cast<double>(platforms.size());
    }
  }
  return {mean(repeats), standard_deviation(repeats)};
}

std::vector<Comparison> comparisons(const StudyResults& results, const SplitResults& split) {
  const auto errors = [&](Condition condition) {
    std::vector<double> means;
    for (const std::size_t target : results.targets()) {
      means.push_back(summarise(split, {&target, 1}, condition, results.table_budget()).mean);
    }
    return means;
  };
  using enum Condition;
  std::vector<Comparison> all = {{gated, direct_transfer},
                                 {gated, naive_few},
                                 {physical, direct_transfer},
                                 {physical, naive_few},
                                 {physical, gated}};
  for (auto& [method, baseline, reduction] : all) {
    reduction = error_reduction(errors(baseline), errors(method));
    if (!results.pooled) reduction = {.per_target = reduction.per_target};
  }
  return all;
}

}  // namespace wattbridge
