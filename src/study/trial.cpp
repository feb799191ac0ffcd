#include "study/trial.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/gated/error_model.hpp"
#include "model/gated/head.hpp"
#include "model/inputs.hpp"
#include "model/predict_as_given.hpp"
#include "model/row_flags.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fewest_labels = 3;
constexpr std::size_t fold_count = 5;

void add_to(std::vector<double>& sums, std::span<const double> values) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values[i];
}

std::vector<double> kept_ratios(const Gpu& target, const Gpu& source, DescriptorSet descriptors) {
  const Descriptors ratios = log_ratios(target, source);
  std::vector<double> kept;
  for (std::size_t k = 0; k < descriptor_count; ++k) {
    if ((descriptors >> k & 1U) != 0) kept.push_back(ratios[k]);
  }
  return kept;
}

/// The width at which a head with no gate has the nearest number of weights.
std::size_t ungated_channels(std::size_t inputs, const gated::HeadOptions& head) {
  const auto weights = [&](std::size_t channels, bool gate) {
    return gated::Network{inputs, channels, gate, head.descriptors}.weight_count();
  };
  const std::size_t per_channel = weights(2, false) - weights(1, false);
  return (weights(head.channels, true) + per_channel / 2) / per_channel;
}

/// The floor and the interval that `adapt` gives a gated model.
Predictions with_interval(std::vector<double> watts, std::vector<double> held_out,
                          const TrainingSet& draw, const Samples& test) {
  const double floor_w = gated::prediction_floor_w(draw);
  for (double& value : watts) value = std::max(value, floor_w);
  Predictions predictions{.watts = std::move(watts)};
  if (held_out.empty()) return predictions;

  const PredictionBuffers out = predictions.buffers(test.size());
  const auto columns = columns_of(draw.inputs, test);
  RowFlagger(draw.inputs).flag_rows(columns, out.flags);
  gated::ErrorModel::from_held_out(draw, held_out).apply(draw.inputs, columns, out);
  return predictions;
}

DescriptorSet without(Condition one_descriptor) {
  const auto k =
      static_cast<unsigned>(one_descriptor) - static_cast<unsigned>(Condition::no_sm_count);
  return all_descriptors & ~(1U << k);
}

}  // namespace

Trial::Trial(SharedFits& fits, std::size_t gpu, Budget budget, std::size_t repeat, BaseRecipe usual)
    : fits_(fits),
      index_(gpu),
      gpu_(fits.gpu(gpu)),
      budget_(budget),
      repeat_(repeat),
      usual_(std::move(usual)) {}

Predictions Trial::predict(Condition condition) {
  using enum Condition;
  BaseRecipe recipe = usual_;
  switch (condition) {
    case naive_few:
      return base_alone(fits_.base_on(index_, draw().labelled, repeat_));
    case direct_transfer:
      return {.watts = transferred_watts(recipe, gpu_.test)};
    case gated:
      break;
    case physical:
      return adapted_physical(std::vector<std::size_t>{0});
    case oracle:
      return base_alone(fits_.base({.gpus = {index_}}, repeat_));
    case no_descriptors:
      recipe.descriptors = 0;
      break;
    case no_sm_count:
    case no_fp32_tflops:
    case no_bandwidth:
    case no_base_clock:
    case no_process:
      recipe.descriptors = without(condition);
      break;
    case ungated:
      return with_head(recipe, false);
    case fine_tuning:
      return fine_tuned();
    case mlp_base:
      recipe.mlp = true;
      break;
    case raw_counters:
      recipe.encoding = Encoding::raw;
      break;
    case calibration_peaks:
      recipe.encoding = Encoding::calibration_peaks;
      break;
    case scaled_base:
      recipe.scaled = true;
      break;
    case several_sources:
      return with_head({.gpus = fits_.usable_same_family(index_)});
    case several_sources_no_descriptors:
      return with_head({.gpus = fits_.usable_same_family(index_), .descriptors = 0});
    case physical_several_sources:
      return adapted_physical(fits_.usable_same_family(index_));
  }
  return with_head(recipe);
}

const TrainingSet& Trial::draw() {
  if (draw_) return *draw_;
  const std::size_t available = gpu_.training.labelled.size();
  const std::size_t labels = budget_.labels(available);
  if (labels > available) {
    throw Gap(fmt::format("The pool of {} has only {}.", gpu_.name, count_of(available, "label")));
  }
  if (labels < fewest_labels) {
    throw Gap(fmt::format("This share of the pool of {} is under the {} labels that a fit needs.",
                          gpu_.name, fewest_labels));
  }
  return draw_.emplace(
      make_training_set(keep_labels(gpu_.training.pool, labels, fits_.seed(repeat_)),
                        gpu_.training.gpu, {.extra_counters = fits_.options().extra_counters}));
}

std::vector<double> Trial::base_watts(const Base& base, const Samples& rows) const {
  return base.learned(fits_.features(base, index_, rows));
}

std::vector<double> Trial::transferred_watts(const BaseRecipe& recipe, const Samples& rows) const {
  std::vector<double> watts = base_watts(fits_.base(recipe, repeat_), rows);
  if (!recipe.scaled) return watts;
  for (double& value : watts) value *= gpu_.training.gpu.tdp_w / fits_.gpu(0).training.gpu.tdp_w;
  return watts;
}

Predictions Trial::base_alone(const Base& base) const {
  return {.watts = base_watts(base, gpu_.test)};
}

Predictions Trial::fine_tuned() {
  if (fits_.options().base) throw Gap("Only the built-in trees can be fine-tuned.");
  const Base& base = fits_.base(usual_, repeat_);
  // With squared error, further rounds of boosting are rounds on what the base leaves.
  Examples residuals{fits_.features(base, index_, draw().labelled), {}};
  residuals.watts = transferred_watts(usual_, draw().labelled);
  for (std::size_t i = 0; i < residuals.watts.size(); ++i) {
    residuals.watts[i] = draw().watts()[i] - residuals.watts[i];
  }
  const Matrix test = fits_.features(base, index_, gpu_.test);
  std::vector<double> watts = transferred_watts(usual_, gpu_.test);
  add_to(watts, learn_trees(residuals, fits_.seed(repeat_))(test));
  return with_interval(std::move(watts), {}, draw(), gpu_.test);
}

Predictions Trial::with_head(const BaseRecipe& recipe, bool gate) {
  const TrainingSet& labels = draw();
  const StudyGpu& source = fits_.gpu(0);
  const Matrix encoded = encode_at(gpu_, source, recipe.encoding, labels.labelled);

  gated::HeadOptions options{
      .descriptors = kept_ratios(labels.gpu, source.training.gpu, recipe.descriptors),
      .gated = gate,
      .lambda = lambda_,
      .seed = fits_.seed(repeat_)};
  if (!gate) options.channels = ungated_channels(encoded.columns(), options);
  std::vector<Fold> folds;
  if (!lambda_) folds = grouped_folds(labels.groups.of_row, fold_count, options.seed);
  auto [head, held_out] = gated::fit_head(encoded, transferred_watts(recipe, labels.labelled),
                                          labels.watts(), folds, options);
  lambda_ = head.lambda;

  std::vector<double> watts = transferred_watts(recipe, gpu_.test);
  add_to(watts, head.predict(encode_at(gpu_, source, recipe.encoding, gpu_.test)));
  return with_interval(std::move(watts), std::move(held_out), labels, gpu_.test);
}

Predictions Trial::adapted_physical(std::span<const std::size_t> sources) {
  std::vector<Model> models;
  for (const std::size_t source : sources) models.push_back(fits_.physical_model(source));
  try {
    const Fit fit =
        adapt(models, draw().pool, gpu_.training.gpu,
              {.seed = fits_.seed(repeat_), .extra_counters = fits_.options().extra_counters});
    return predict_as_given(fit.model, gpu_.test);
  } catch (const Error& error) {
    throw Gap(fmt::format("No model of {}: {}.", gpu_.name, error.cause()));
  }
}

}  // namespace wattbridge
