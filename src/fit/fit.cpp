#include "wattbridge/fit.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/text.hpp"
#include "fit/odd_boards.hpp"
#include "fit/prepare.hpp"
#include "fit/verdict.hpp"
#include "model/inputs.hpp"
#include "model/methods.hpp"
#include "wattbridge/schema.hpp"
#include "wattbridge/version.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t fewest_labels_to_train = 10;

void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

Fit assemble(std::string command, Method method, TrainingSet set, FittedEstimator fitted,
             const FitOptions& options) {
  const ModelInfo info{.method = method,
                       .gpu = set.gpu,
                       .inputs = fitted.inputs.empty() ? set.inputs : fitted.inputs,
                       .preprocessing = set.preprocessing,
                       .validation = fitted.validation,
                       .origin = {.tool_version = std::string(version()),
                                  .command = std::move(command),
                                  .seed = options.seed,
                                  .rows = set.pool.size(),
                                  .labels = set.labelled.size(),
                                  .peaks = options.peaks.empty() ? "samples" : "calibration",
                                  .sources = fitted.sources}};
  append(set.notes, fitted.notes);
  append(set.warnings, fitted.warnings);
  const Model model(info, std::move(fitted.estimator));
  if (set.groups.kind == column::workload)
    append(set.warnings, describe_odd_boards(model, set.labelled));
  return {model, {info, set.notes, set.warnings, verdict_on(model, set)}};
}

bool any_set(const GatedOptions& gated) {
  return gated.base != BaseKind::trees || !gated.base_model.empty() || gated.scale_base ||
         gated.lambda;
}

Method choose_method(std::span<const Model> sources, const FitOptions& options) {
  Method method = any_set(options.gated) ? Method::gated : default_method;
  if (options.method) {
    method = *options.method;
  } else if (!sources.empty()) {
    method = sources.front().info().method;
    if (std::ranges::any_of(sources, [&](const Model& m) { return m.info().method != method; })) {
      throw UsageError("the source models are of different methods", "Choose one with --method");
    }
  }
  if (method != Method::gated && any_set(options.gated)) {
    throw UsageError(
        fmt::format("the {} method has no frozen base or adapter to set", method_name(method)),
        "Those options belong to --method gated");
  }
  return method;
}

}  // namespace

Fit train(const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  const Method method = choose_method({}, options);
  if (!options.gated.base_column.empty())
    throw UsageError("a base column is an option of adapting");
  TrainingSet set = prepare_training_set(samples, gpu, options);
  if (const std::size_t labels = set.labelled.size(); labels < fewest_labels_to_train) {
    throw Error(
        fmt::format("the samples have {}, and training needs at least {}",
                    labels == 0 ? "no labels" : count_of(labels, "label"), fewest_labels_to_train),
        "A label is a value in the power_w column. With few, use `wattbridge adapt`");
  }
  FittedEstimator fitted = method_table(method).train(set, options);
  return assemble("train", method, std::move(set), std::move(fitted), options);
}

Fit adapt(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
          const FitOptions& options) {
  const Method method = choose_method(sources, options);
  std::vector<Model> suitable(sources.begin(), sources.end());
  const std::size_t unsuitable =
      std::erase_if(suitable, [&](const Model& source) { return source.info().method != method; });
  if (unsuitable > 0 && suitable.empty()) {
    throw Error(fmt::format("no source model is of the {} method", method_name(method)),
                fmt::format("Train the source with --method {}", method_name(method)));
  }
  FitOptions with_method = options;
  with_method.method = method;
  TrainingSet set = prepare_training_set(samples, gpu, with_method);
  if (unsuitable > 0) {
    set.warnings.push_back(
        fmt::format("left out {} of another method", count_of(unsuitable, "source model")));
  }
  FittedEstimator fitted = method_table(method).adapt(suitable, set, options);
  return assemble("adapt", method, std::move(set), std::move(fitted), options);
}

Fit adapt(const Model& source, const Samples& samples, const Gpu& gpu, const FitOptions& options) {
  return adapt({&source, 1}, samples, gpu, options);
}

Peaks measure_peaks(const Samples& calibration, const FitOptions& options) {
  Peaks peaks;
  for (const std::string& name : usable_counters(calibration, options)) {
    const Peak peak = find_peak(name, calibration.numbers(name));
    if (!peak.never_ran) peaks.emplace(name, peak.value);
  }
  return peaks;
}

}  // namespace wattbridge
