// What other GPUs are worth: the error on each measured GPU at a few label counts, starting from
// the datasheet alone, from the built-in prior, and from the other GPUs of its family. The prior
// and the sources never include a GPU with the target's chip, and test programs have no labels.
//
//     build/bench/leave_one_out data/measured

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "model/physical/physical_estimator.hpp"
#include "model/physical/physical_fit.hpp"
#include "model/predict_as_given.hpp"
#include "numeric/folds.hpp"
#include "numeric/metrics.hpp"
#include "numeric/random.hpp"
#include "wattbridge/gpu_file.hpp"
#include "wattbridge/read.hpp"
#include "wattbridge/schema.hpp"

namespace {

using namespace wattbridge;
using physical::SourcePrior;

constexpr auto label_counts = std::to_array<std::size_t>({0, 3, 6, 12, 30});
constexpr std::uint64_t seeds = 5;
constexpr std::size_t fold_count = 4;

struct Measured {
  std::string family;
  std::string name;
  Samples samples;
  SourcePrior prior;
};

std::vector<Measured> read_all(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> tables;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") tables.insert(entry.path());
  }
  std::vector<Measured> all;
  for (std::filesystem::path path : tables) {
    Samples samples = read_samples(path.string());
    const Gpu gpu = load_gpu(path.replace_extension(".json"));
    const auto fitted = physical::fit(make_training_set(samples, gpu, {}), {}).estimator;
    all.push_back({path.parent_path().filename(), path.stem(), std::move(samples),
                   dynamic_cast<const physical::PhysicalEstimator&>(*fitted).source_prior(gpu)});
  }
  return all;
}

bool same_chip(const Gpu& a, const Gpu& b) {
  return a.sm_count == b.sm_count && a.process_nm == b.process_nm;
}

std::vector<SourcePrior> priors_for(std::string_view start, const Measured& target,
                                    std::span<const Measured> all) {
  std::vector<SourcePrior> priors;
  if (start == "built-in") {
    priors.assign(physical::built_in_priors().begin(), physical::built_in_priors().end());
  }
  for (const Measured& other : all) {
    if (start == "family" && other.family == target.family) priors.push_back(other.prior);
  }
  std::erase_if(priors, [&](const SourcePrior& p) { return same_chip(p.gpu, target.prior.gpu); });
  return priors;
}

void score_fold(const Measured& target, std::span<const SourcePrior> priors, const Fold& fold,
                std::span<const std::size_t> unlabelled, MetricsAccumulator& metrics) {
  Samples pool = target.samples.select(fold.train);
  const std::span<double> labels = pool.add_numbers(column::power);
  for (const std::size_t row : unlabelled) labels[row] = missing;
  const TrainingSet set = make_training_set(pool, target.prior.gpu, {});
  const Model model({.inputs = set.inputs}, physical::fit(set, priors).estimator, "unsaved");

  const Samples test = target.samples.select(fold.test);
  const Predictions guess = predict_as_given(model, test);
  const std::span<const double> watts = test.numbers(column::power);
  for (std::size_t i = 0; i < watts.size(); ++i) {
    metrics.add(watts[i], guess.watts[i], guess.low_w[i], guess.high_w[i]);
  }
}

Metrics score(const Measured& target, std::span<const SourcePrior> priors, std::size_t labels) {
  MetricsAccumulator metrics;
  const Groups programs = group_rows(target.samples);
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    for (const Fold& fold : grouped_folds(programs.of_row, fold_count, seed)) {
      const std::vector<std::size_t> order = random.permutation(fold.train.size());
      score_fold(target, priors, fold, std::span(order).subspan(std::min(labels, order.size())),
                 metrics);
    }
  }
  return metrics.result();
}

void print_table(std::string_view start, std::span<const Measured> all) {
  fmt::print("\nFrom {}: MAPE in percent (coverage, half-width)\n{:16}", start, "labels");
  for (const std::size_t labels : label_counts) fmt::print("{:>18}", labels);
  const auto print_row = [](std::string_view name, std::span<const Metrics> row) {
    fmt::print("\n{:16}", name);
    for (const Metrics& m : row) {
      fmt::print("{:7.1f} ({:3.0f}, {:3.0f})", m.mape_percent, m.coverage_percent,
                 m.half_width_percent);
    }
  };
  std::vector<Metrics> means(label_counts.size(), {0, 0, 0, 0, 0, 0});
  const double share = 1 / static_cast<double>(all.size());
  for (const Measured& target : all) {
    const std::vector<SourcePrior> priors = priors_for(start, target, all);
    std::vector<Metrics> row;
    for (std::size_t k = 0; k < label_counts.size(); ++k) {
      row.push_back(score(target, priors, label_counts[k]));
      means[k].mape_percent += share * row[k].mape_percent;
      means[k].coverage_percent += share * row[k].coverage_percent;
      means[k].half_width_percent += share * row[k].half_width_percent;
    }
    print_row(target.family + "/" + target.name, row);
  }
  print_row("mean", means);
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: leave_one_out MEASURED_FOLDER");
  const std::vector<Measured> all = read_all(argv[1]);
  for (const char* start : {"datasheet", "built-in", "family"}) print_table(start, all);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
