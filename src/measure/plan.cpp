#include "measure/plan.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

struct StressSet {
  std::vector<std::string> units;
  std::vector<Run> basics;  ///< Units and transfers, at their fullest.
  Sweep applications;
};

StressSet parse_list(const std::vector<std::string>& lines) {
  if (lines.size() < 2 || !lines.front().starts_with("workload,kind,sizes")) {
    throw Error("the stress program's --list gives no workloads", "Is it wattbridge-stress?");
  }
  StressSet set;
  for (const std::string& line : lines) {
    const std::vector<std::string_view> cells = split(line, ',');
    if (cells.size() < 3) continue;
    const std::string name(cells[0]);
    if (cells[1] == "unit") set.units.push_back(name);
    if (cells[1] == "unit" || cells[1] == "transfer") set.basics.push_back({.parts = {{name}}});
    if (cells[1] != "application") continue;
    std::vector<Run>& sizes = set.applications.emplace_back();
    for (const std::string_view size : split(cells[2], ';')) {
      sizes.push_back({.parts = {{name}}, .size = std::string(size)});
    }
  }
  return set;
}

/// The first of each list, then the second of each, and so on.
std::vector<Run> interleaved(const Sweep& lists) {
  std::vector<Run> runs;
  for (std::size_t rank = 0;; ++rank) {
    const std::size_t before = runs.size();
    for (const std::vector<Run>& list : lists) {
      if (rank < list.size()) runs.push_back(list[rank]);
    }
    if (runs.size() == before) return runs;
  }
}

std::vector<Run> variations(const StressSet& set) {
  std::vector<Run> runs;
  for (std::size_t i = 0; i < set.units.size(); ++i) {
    const std::string& unit = set.units[i];
    for (const double share : {0.15, 0.5}) {
      runs.push_back({.parts = {{unit, share}}});
      runs.push_back({.parts = {{unit}}, .sm_share = share});
      runs.push_back({.parts = {{unit}}, .duty = share});
    }
    for (std::size_t j = i + 1; j < set.units.size(); ++j) {
      for (const auto& [mine, other] : {std::pair{1.0, 1.0}, {0.6, 0.25}, {0.25, 0.6}}) {
        runs.push_back({.parts = {{unit, mine}, {set.units[j], other}}});
      }
    }
  }
  for (const std::vector<Run>& sizes : set.applications) {
    for (const double duty : {0.25, 0.6}) {
      runs.push_back(sizes.front());
      runs.back().duty = duty;
    }
  }
  return runs;
}

void require_distinct_names(const std::vector<Run>& runs) {
  std::set<std::string> names;
  for (const Run& run : runs) {
    if (names.insert(run.name()).second) continue;
    throw Error(fmt::format("two runs are named {}", in_quotes(run.name())),
                "Give each sweep workload a name of its own, and each size and clock once");
  }
}

}  // namespace

Plan make_plan(const std::vector<std::string>& stress_list, const Sweep& sweep,
               const std::vector<unsigned>& clocks_mhz) {
  const StressSet set = parse_list(stress_list);
  Plan plan{.survey = interleaved(
                {{Run{}}, set.basics, interleaved(set.applications), interleaved(sweep)}),
            .candidates = variations(set)};
  std::vector<Run> unclocked = plan.survey;
  unclocked.insert(unclocked.end(), plan.candidates.begin(), plan.candidates.end());
  std::vector<Run> all = unclocked;
  for (const unsigned mhz : clocks_mhz) {
    for (Run run : unclocked) {
      run.clock_mhz = mhz;
      plan.candidates.push_back(run);
      all.push_back(run);
    }
  }
  require_distinct_names(all);
  return plan;
}

}  // namespace wattbridge
