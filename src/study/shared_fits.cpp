#include "study/shared_fits.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/inputs.hpp"
#include "numeric/folds.hpp"
#include "numeric/random.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

/// The counters, and the descriptors that the base keeps, among the layout's features.
std::vector<std::size_t> kept_columns(const Base& base) {
  const std::size_t counters = base.layout.counters.size();
  std::vector<std::size_t> kept;
  for (std::size_t k = 0; k < counters + descriptor_count; ++k) {
    if (k < counters || (base.recipe.descriptors >> (k - counters) & 1U) != 0) kept.push_back(k);
  }
  return kept;
}

void append(Examples& all, const Examples& more) {
  Matrix stacked(all.watts.size() + more.watts.size(), more.features.columns());
  for (std::size_t k = 0; k < stacked.columns(); ++k) {
    const auto end = std::ranges::copy(all.features.column(k), stacked.column(k).begin()).out;
    std::ranges::copy(more.features.column(k), end);
  }
  all.features = std::move(stacked);
  all.watts.insert(all.watts.end(), more.watts.begin(), more.watts.end());
}

}  // namespace

const StudyGpu& SharedFits::gpu(std::size_t index) const {
  if (!gpus_[index].gap.empty()) throw Gap(gpus_[index].gap);
  return gpus_[index];
}

std::vector<std::size_t> SharedFits::usable_same_family(std::size_t index) const {
  std::vector<std::size_t> same_family = gpu(index).same_family;
  std::erase_if(same_family,
                [&](std::size_t other) { return other != 0 && !gpus_[other].gap.empty(); });
  if (same_family.size() < 2) throw Gap("This needs a third GPU of the same family.");
  return same_family;
}

std::uint64_t SharedFits::seed(std::size_t repeat) const {
  // Small enough for regressors that take a 32-bit seed.
  return Random(options_.seed, repeat + 1).next() >> 33U;
}

const Base& SharedFits::base(BaseRecipe recipe, std::size_t repeat) {
  // One GPU's descriptors are constants, which trees never split on: those fits are all the same.
  if (!options_.base && !recipe.mlp && recipe.gpus.size() == 1) {
    recipe.descriptors = all_descriptors;
  }
  if (recipe.gpus.size() == 1) recipe.scaled = false;
  return bases_.get({recipe, repeat}, [&] { return fit(recipe, repeat); });
}

const Model& SharedFits::physical_model(std::size_t index) {
  return physical_models_.get(index, [&] {
    const TrainingSet& training = gpu(index).training;
    try {
      return train(training.pool, training.gpu,
                   {.method = Method::physical,
                    .seed = options_.seed,
                    .extra_counters = options_.extra_counters})
          .model;
    } catch (const Error& error) {
      throw Gap(fmt::format("No model of {}: {}.", gpu(index).name, error.cause()));
    }
  });
}

Base SharedFits::base_on(std::size_t index, const Samples& labelled, std::size_t repeat) const {
  Base base = unfitted({.gpus = {index}});
  base.learned = learn_base(examples(base, index, labelled), options_, seed(repeat));
  return base;
}

Matrix SharedFits::features(const Base& base, std::size_t index, const Samples& rows) const {
  const TrainingSet& training = gpu(index).training;
  const Matrix all = base.layout.features(
      encode_at(gpu(index), gpus_[0], base.recipe.encoding, rows),
      base.layout.positions_in(names_of(training.inputs)), descriptors(training.gpu));
  const std::vector<std::size_t> kept = kept_columns(base);
  Matrix some(all.rows(), kept.size());
  for (std::size_t k = 0; k < kept.size(); ++k) {
    std::ranges::copy(all.column(kept[k]), some.column(k).begin());
  }
  return some;
}

Base SharedFits::unfitted(const BaseRecipe& recipe) const {
  const StudyGpu& first = gpu(recipe.gpus.front());
  return {recipe, gated::FeatureLayout::of(
                      names_of(first.training.inputs),
                      encode_at(first, gpus_[0], recipe.encoding, first.training.pool))};
}

Examples SharedFits::examples(const Base& base, std::size_t index, const Samples& labelled) const {
  const std::span<const double> watts = labelled.numbers(column::power);
  return {features(base, index, labelled),
          {watts.begin(), watts.end()},
          take(base.layout.feature_names(), kept_columns(base))};
}

Base SharedFits::fit(const BaseRecipe& recipe, std::size_t repeat) const {
  Base base = unfitted(recipe);
  const std::size_t rows_each =
      1 + gpu(recipe.gpus.front()).training.labelled.size() / recipe.gpus.size();
  Examples all;
  for (const std::size_t index : recipe.gpus) {
    const Samples& labelled = gpu(index).training.labelled;
    std::vector<std::size_t> rows = Random(seed(repeat), index).permutation(labelled.size());
    rows.resize(std::min(rows.size(), rows_each));
    std::ranges::sort(rows);
    Examples own = examples(base, index, labelled.select(rows));
    if (recipe.scaled) {
      for (double& watts : own.watts)
        watts *= gpu(0).training.gpu.tdp_w / gpu(index).training.gpu.tdp_w;
    }
    if (all.watts.empty()) {
      all = std::move(own);
    } else {
      append(all, own);
    }
  }
  base.learned =
      recipe.mlp ? learn_mlp(all, seed(repeat)) : learn_base(all, options_, seed(repeat));
  return base;
}

}  // namespace wattbridge
