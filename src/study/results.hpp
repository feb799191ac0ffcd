#pragma once

#include <compare>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "numeric/metrics.hpp"
#include "study/claims.hpp"
#include "study/conditions.hpp"
#include "study/reduction.hpp"
#include "wattbridge/study.hpp"

namespace wattbridge {

/// How many of a pool's labels a fit gets: a share of them, or else a count.
struct Budget {
  double percent = 0;
  std::size_t count = 0;

  std::size_t labels(std::size_t pool_labels) const;
  auto operator<=>(const Budget&) const = default;
};

struct CellKey {
  std::size_t platform = 0;
  Condition condition = Condition::gated;
  Budget budget{};

  auto operator<=>(const CellKey&) const = default;
};

/// One condition on one GPU, over the repeats.
struct Cell {
  std::size_t labels = 0;  ///< Of this GPU.
  std::vector<Metrics> repeats;
  std::string gap;  ///< Why there are no repeats.
  // Kept for the main conditions at the tables' budget.
  std::vector<double> predicted_w;                   ///< For each test row, in the first repeat.
  std::map<std::string, MetricsAccumulator> groups;  ///< Over every repeat.
};

struct TestSet {
  std::string unit;  ///< What was held out, such as "workload".
  std::size_t test_units = 0;
  std::size_t units = 0;
  std::size_t pool_labels = 0;
  std::vector<double> measured_w;
  std::vector<std::string> group_of_row;
};

struct SplitResults {
  Split split = Split::workloads;
  std::vector<TestSet> test_sets;  ///< For each platform.
  std::map<CellKey, Cell> cells;
  std::vector<SettingResult> settings;  ///< From `search_claims`.

  /// "Unseen workloads", or what else was held out.
  std::string title() const;
};

enum class PlatformRole { source, target, further_source };

struct PlatformInfo {
  std::string name;
  Gpu gpu;
  PlatformRole role = PlatformRole::target;
  std::size_t rows = 0;
  std::vector<std::string> counters;
  double distance = 0;  ///< From the source.
  bool simulated = false;
};

struct StudyResults {
  StudyOptions options;                 ///< Without its callbacks.
  std::vector<PlatformInfo> platforms;  ///< The source, the targets, then any further sources.
  std::vector<SplitResults> splits;
  /// Whether the targets are one family of data, so that figures over all of them make sense.
  bool pooled = true;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  Budget table_budget() const { return {.percent = options.label_percent}; }
  std::vector<std::size_t> targets() const;
  bool simulated() const;
  const Cell& cell(const SplitResults& split, std::size_t platform, Condition condition) const;
};

/// Over the repeats. Missing for a gap, and the deviation also for one repeat.
struct Summary {
  double mean = missing;
  double standard_deviation = missing;
};

/// Averages a metric over `platforms` within each repeat. A gap in any of them is a gap.
Summary summarise(const SplitResults& split, std::span<const std::size_t> platforms,
                  Condition condition, Budget budget,
                  double Metrics::* metric = &Metrics::mape_percent);

struct Comparison {
  Condition method;
  Condition baseline;
  Reduction reduction;  ///< Of MAPE, for each target. Nothing overall unless they are pooled.
};

/// The gated and default methods against each baseline.
std::vector<Comparison> comparisons(const StudyResults& results, const SplitResults& split);

}  // namespace wattbridge
