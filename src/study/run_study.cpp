#include <algorithm>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "numeric/metrics.hpp"
#include "study/claim_search.hpp"
#include "study/platforms.hpp"
#include "study/trial.hpp"

namespace wattbridge {
namespace {

/// One trial: the conditions to try on one draw of labels.
struct Job {
  std::size_t split;
  std::size_t platform;
  Budget budget;
  std::size_t repeat;
  std::vector<Condition> conditions;
};

std::vector<Holdout> hold_out(const Roster& roster, Split split, const StudyOptions& options) {
  const double share = options.test_percent / 100;
  if (split == Split::workloads) return hold_out_workloads(roster.usable, share, options.seed);
  std::vector<Holdout> holdouts;
  holdouts.reserve(roster.usable.size());
  for (const Samples& table : roster.usable) {
    holdouts.push_back(hold_out_rows(table, share, options.seed));
  }
  return holdouts;
}

/// Cuts every table. The labels of the test sets go to `results`, and the rest to the GPUs.
std::vector<StudyGpu> make_study_gpus(const Roster& roster, Split split, StudyResults& results) {
  const std::vector<Holdout> holdouts = hold_out(roster, split, results.options);
  SplitResults& added = results.splits.emplace_back(SplitResults{.split = split});
  std::vector<StudyGpu> gpus;
  for (std::size_t i = 0; i < holdouts.size(); ++i) {
    added.test_sets.push_back(make_test_set(roster.usable[i], holdouts[i]));
    gpus.push_back(make_study_gpu(results.platforms[i], roster.given[i]->calibration_peaks,
                                  roster.usable[i], holdouts[i], results.options));
    for (std::size_t other = 0; other < holdouts.size(); ++other) {
      const bool related =
          other == 0 || same_family(results.platforms[i], results.platforms[other]);
      if (other != i && related) gpus.back().same_family.push_back(other);
    }
  }
  return gpus;
}

std::vector<Condition> table_conditions(bool ablations) {
  std::vector<Condition> conditions;
  for (const ConditionInfo& info : main_conditions()) conditions.push_back(info.condition);
  if (!ablations) return conditions;
  for (const ConditionInfo& info : ablation_conditions()) conditions.push_back(info.condition);
  return conditions;
}

/// Neighbouring jobs differ in their split or repeat, so they seldom wait for the same base.
std::vector<Job> plan(const StudyResults& results) {
  const StudyOptions& options = results.options;
  std::vector<Job> jobs;
  const auto add = [&](std::size_t platform, Budget budget, std::span<const Condition> conditions) {
    for (std::size_t i = 0; i < options.repeats * results.splits.size(); ++i) {
      jobs.push_back({i % results.splits.size(),
                      platform,
                      budget,
                      i / results.splits.size(),
                      {conditions.begin(), conditions.end()}});
    }
  };
  add(0, results.table_budget(), table_conditions(false));
  for (const std::size_t target : results.targets()) {
    add(target, results.table_budget(), table_conditions(options.ablations));
  }
  std::set<Budget, std::greater<>> curve;
  for (const double percent : options.curve_percents) curve.insert({.percent = percent});
  for (const std::size_t count : options.curve_counts) curve.insert({.count = count});
  curve.erase(results.table_budget());
  for (const Budget& budget : curve) {
    for (const std::size_t target : results.targets()) add(target, budget, curve_conditions());
  }
  return jobs;
}

/// What one condition did in one repeat.
struct Outcome {
  Metrics metrics;
  std::vector<double> predicted_w;  ///< Kept for the main conditions of the tables.
  std::string gap;
};

Outcome score(Predictions predictions, const TestSet& test, bool keep) {
  predictions.low_w.resize(predictions.watts.size(), missing);
  predictions.high_w.resize(predictions.watts.size(), missing);
  MetricsAccumulator metrics;
  for (std::size_t row = 0; row < test.measured_w.size(); ++row) {
    if (is_missing(predictions.watts[row])) {
      throw Gap("Some test rows have none of the counters that the pool has.");
    }
    metrics.add(test.measured_w[row], predictions.watts[row], predictions.low_w[row],
                predictions.high_w[row]);
  }
  return {metrics.result(), keep ? std::move(predictions.watts) : std::vector<double>()};
}

std::vector<Outcome> run(const Job& job, SharedFits& fits, const StudyResults& results) {
  const TestSet& test = results.splits[job.split].test_sets[job.platform];
  std::optional<Trial> trial;
  std::vector<Outcome> outcomes;
  for (const Condition condition : job.conditions) {
    const bool keep = job.budget == results.table_budget() && condition <= Condition::oracle;
    try {
      if (!trial) trial.emplace(fits, job.platform, job.budget, job.repeat);
      outcomes.push_back(score(trial->predict(condition), test, keep));
    } catch (const Gap& gap) {
      outcomes.push_back({.gap = gap.what()});
    }
  }
  return outcomes;
}

void record(const Job& job, Condition condition, const Outcome& outcome, SplitResults& split) {
  const TestSet& test = split.test_sets[job.platform];
  Cell& cell = split.cells[{job.platform, condition, job.budget}];
  if (condition != Condition::direct_transfer) {
    cell.labels =
        condition == Condition::oracle ? test.pool_labels : job.budget.labels(test.pool_labels);
  }
  // A mean over the repeats that happened to work would flatter.
  if (!outcome.gap.empty()) cell = {.labels = cell.labels, .gap = outcome.gap};
  if (!cell.gap.empty()) return;
  cell.repeats.push_back(outcome.metrics);
  if (job.repeat == 0) cell.predicted_w = outcome.predicted_w;
  for (std::size_t row = 0; row < outcome.predicted_w.size(); ++row) {
    cell.groups[test.group_of_row[row]].add(test.measured_w[row], outcome.predicted_w[row]);
  }
}

void warn_of_small_test_sets(StudyResults& results) {
  constexpr std::size_t fewest_units = 5;
  for (const SplitResults& split : results.splits) {
    std::vector<std::string> small;
    for (const std::size_t target : results.targets()) {
      const TestSet& set = split.test_sets[target];
      if (set.test_units == 0 || set.test_units >= fewest_units) continue;
      small.push_back(fmt::format("{} on {}", count_of(set.test_units, set.unit),
                                  printable(results.platforms[target].name)));
    }
    if (small.empty()) continue;
    results.warnings.push_back(fmt::format(
        "the test set is only {}, so another seed may give quite different figures", join(small)));
  }
}

StudyOptions for_the_record(StudyOptions options) {
  if (!options.base) options.base_name = "boosted trees";
  options.base = {};
  options.progress = {};
  std::ranges::sort(options.curve_percents);
  std::ranges::sort(options.curve_counts);
  return options;
}

}  // namespace

Study run_study(std::span<const Platform> sources, std::span<const Platform> targets,
                const StudyOptions& options) {
  validate(options);
  auto results = std::make_shared<StudyResults>(StudyResults{.options = for_the_record(options)});
  const Roster roster = enrol(sources, targets, *results);
  std::deque<SharedFits> fits_by_split;
  for (const Split split : options.splits) {
    fits_by_split.emplace_back(make_study_gpus(roster, split, *results), options);
  }
  warn_of_small_test_sets(*results);

  const std::vector<Job> jobs = plan(*results);
  std::vector<std::vector<Outcome>> outcomes(jobs.size());
  std::mutex progress_mutex;
  std::size_t fits = 0;
  std::size_t done = 0;
  for (const Job& job : jobs) fits += job.conditions.size();
  run_in_parallel(jobs.size(), options.threads, [&](std::size_t i) {
    outcomes[i] = run(jobs[i], fits_by_split[jobs[i].split], *results);
    const std::lock_guard lock(progress_mutex);
    done += outcomes[i].size();
    if (options.progress) options.progress("Fitting", done, fits);
  });

  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (std::size_t k = 0; k < outcomes[i].size(); ++k) {
      record(jobs[i], jobs[i].conditions[k], outcomes[i][k], results->splits[jobs[i].split]);
    }
  }
  for (std::size_t i = 0; options.claims && i < results->splits.size(); ++i) {
    results->splits[i].settings = search_claims(fits_by_split[i], *results, results->splits[i]);
  }
  return Study(std::move(results));
}

}  // namespace wattbridge
