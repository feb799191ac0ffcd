#include "study/claim_search.hpp"

#include <algorithm>
#include <deque>

#include <fmt/core.h>

#include "core/parallel.hpp"
#include "model/inputs.hpp"
#include "numeric/correlation.hpp"
#include "study/trial.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fewest_counters = 2;

/// Those that follow power most closely in the source's pool come first.
std::vector<std::string> ranked_counters(const TrainingSet& source) {
  std::vector<std::string> names = names_of(source.inputs);
  std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
    return squared_correlation(source.labelled.numbers(name), source.watts());
  });
  return names;
}

std::vector<StudyGpu> with_only(std::vector<StudyGpu> gpus, std::span<const std::string> counters) {
  for (StudyGpu& gpu : gpus) {
    for (const std::string& name : names_of(gpu.training.inputs)) {
      if (std::ranges::count(counters, name) > 0) continue;
      gpu.training.pool.remove(name);
      std::erase_if(gpu.training.inputs, [&](const auto& input) { return input.name == name; });
    }
    if (gpu.training.inputs.empty()) gpu.gap = fmt::format("{} has none of them.", gpu.name);
  }
  return gpus;
}

struct Search {
  SharedFits* fits;
  BaseRecipe recipe;
  SettingResult result;
};

/// The source alone, then with each further GPU of the target's family; as is, and scaled.
std::vector<BaseRecipe> recipes_for(const SharedFits& fits, const StudyGpu& target) {
  std::vector<BaseRecipe> recipes;
  std::vector<std::size_t> sources;
  bool tdps_differ = false;
  for (const std::size_t index : target.same_family) {
    const StudyGpu& source = fits.gpus()[index];
    if (!source.gap.empty()) continue;
    sources.push_back(index);
    tdps_differ = tdps_differ || source.training.gpu.tdp_w != target.training.gpu.tdp_w;
    recipes.push_back({.gpus = sources});
    if (tdps_differ) recipes.push_back({.gpus = sources, .scaled = true});
  }
  return recipes;
}

void add_searches(SharedFits& fits, const StudyResults& results, std::vector<Search>& searches) {
  std::vector<double> percents = results.options.curve_percents;
  std::erase(percents, results.options.label_percent);
  percents.insert(percents.begin(), results.options.label_percent);
  for (const std::size_t target : results.targets()) {
    if (!fits.gpus()[target].gap.empty()) continue;
    for (const BaseRecipe& recipe : recipes_for(fits, fits.gpu(target))) {
      for (const double percent : percents) {
        const Setting setting{recipe.gpus.size(), recipe.scaled, percent,
                              fits.gpu(0).training.inputs.size()};
        searches.push_back({&fits, recipe, {target, setting}});
      }
    }
  }
}

double mape_of(Trial& trial, Condition condition, const TestSet& test) {
  try {
    const std::vector<double> watts = trial.predict(condition).watts;
    MetricsAccumulator metrics;
    for (std::size_t row = 0; row < watts.size(); ++row)
      metrics.add(test.measured_w[row], watts[row]);
    return metrics.result().mape_percent;
  } catch (const Gap&) {
    return missing;
  }
}

void run(Search& search, std::size_t repeats, const TestSet& test) {
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    Trial trial(*search.fits, search.result.platform,
                {.percent = search.result.setting.label_percent}, repeat, search.recipe);
    // Each claim names another condition, and Gated comes first, to choose lambda.
    for (const Claim& claim : paper_claims()) {
      search.result.mape_percent[claim.other] +=
          mape_of(trial, claim.other, test) / static_cast<double>(repeats);
    }
  }
}

}  // namespace

std::vector<SettingResult> search_claims(SharedFits& fits, const StudyResults& results,
                                         const SplitResults& split) {
  if (!fits.gpus()[0].gap.empty()) return {};
  std::vector<Search> searches;
  add_searches(fits, results, searches);
  std::deque<StudyOptions> narrow_options;
  std::deque<SharedFits> narrow_fits;
  for (auto kept = ranked_counters(fits.gpu(0).training); kept.size() > fewest_counters;) {
    kept.resize((kept.size() + 1) / 2);
    StudyOptions& options = narrow_options.emplace_back(fits.options());
    std::erase_if(options.extra_counters,
                  [&](const auto& name) { return std::ranges::count(kept, name) == 0; });
    add_searches(narrow_fits.emplace_back(with_only(fits.gpus(), kept), options), results,
                 searches);
  }

  const StudyOptions& options = fits.options();
  std::mutex progress_mutex;
  std::size_t done = 0;
  run_in_parallel(searches.size(), options.threads, [&](std::size_t i) {
    run(searches[i], options.repeats, split.test_sets[searches[i].result.platform]);
    const std::lock_guard lock(progress_mutex);
    if (options.progress) options.progress("Testing the claims", ++done, searches.size());
  });
  std::vector<SettingResult> found;
  found.reserve(searches.size());
  for (Search& search : searches) found.push_back(std::move(search.result));
  return found;
}

}  // namespace wattbridge
