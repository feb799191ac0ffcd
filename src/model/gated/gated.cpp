#include "model/gated/gated.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/read_file.hpp"
#include "model/base_column.hpp"
#include "model/gated/boosting.hpp"
#include "model/gated/gated_estimator.hpp"
#include "model/gated/head.hpp"
#include "model/gated/xgboost_json.hpp"
#include "model/headed_model.hpp"
#include "model/inputs.hpp"
#include "numeric/metrics.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::gated {
namespace {

constexpr std::size_t fold_count = 5;
constexpr std::size_t fewest_labels_to_adapt = 3;

std::vector<double> missing_input_effects(const GatedEstimator& estimator, const TrainingSet& set) {
  constexpr std::size_t most_rows = 1000;
  auto rows = Random(0).permutation(set.pool.size());
  rows.resize(std::min(rows.size(), most_rows));
  const Samples some = set.pool.select(rows);
  const auto columns = columns_of(set.inputs, some);
  const auto complete = estimator.watts(columns, some.size());

  std::vector<double> effects;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    auto lacking = columns;
    lacking[k] = {};
    auto changes = estimator.watts(lacking, some.size());
    for (std::size_t i = 0; i < changes.size(); ++i)
      changes[i] = std::log(changes[i] / complete[i]);
    effects.push_back(root_mean_square(changes));
  }
  return effects;
}

const Parts& parts_of(const Model& model) {
  return dynamic_cast<const GatedEstimator&>(estimator_in(plain_model(model))).parts();
}

/// Adds the floor, the interval and the validated error to the fitted parts. `source` is null, or
/// the model that the base came from.
FittedEstimator finish(Parts parts, std::vector<double> held_out, const TrainingSet& set,
                       const Model* source = nullptr) {
  // No fold can hold a label out of a frozen base, and one of this part may have been fitted on
  // these labels. The result then claims no less error than its source.
  const bool may_know_labels = source != nullptr && same_part(parts.base->gpu.name, set.gpu.name);
  parts.floor_w = prediction_floor_w(set);
  parts.error = ErrorModel::from_held_out(set, held_out);
  if (may_know_labels && parts_of(*source).error.margin > parts.error.margin) {
    parts.error = parts_of(*source).error;
  }
  parts.error.missing_sd = missing_input_effects({set.inputs, set.gpu, parts}, set);

  MetricsAccumulator accumulator;
  const auto watts = set.watts();
  for (std::size_t row = 0; row < watts.size(); ++row) accumulator.add(watts[row], held_out[row]);
  const Metrics metrics = accumulator.result();
  FittedEstimator fit = {
      .estimator = std::make_shared<GatedEstimator>(set.inputs, set.gpu, std::move(parts)),
      .validation = Validation{.split = set.groups.kind,
                               .groups = set.groups.count,
                               .rows = metrics.rows,
                               .mape_percent = metrics.mape_percent,
                               .rmse_w = metrics.rmse_w}};
  const auto earlier = may_know_labels ? source->info().validation : std::nullopt;
  if (earlier && earlier->mape_percent > metrics.mape_percent) {
    fit.validation = earlier;
    fit.notes.emplace_back(
        "the base is of the same part and may have seen these labels, so the error is the "
        "source's");
  }
  return fit;
}

template <class Fitted>
CrossValidated<std::shared_ptr<const Regressor>> shared(CrossValidated<Fitted> fit) {
  return {std::make_shared<Fitted>(std::move(fit.fitted)), std::move(fit.held_out)};
}

CrossValidated<std::shared_ptr<const Regressor>> make_regressor(const FeatureLayout& layout,
                                                                const Encoder& encoder,
                                                                const TrainingSet& set,
                                                                const FitOptions& options) {
  const Matrix features = layout.features(encoder, set.labelled, set.gpu);
  if (const std::string& path = options.gated.base_model; !path.empty()) {
    return shared(infer_missing_values(
        read_xgboost_json(read_file(path), printable(path), layout.feature_names()), features,
        layout.features(encoder, set.labelled, set.gpu, true), set.watts()));
  }
  const auto folds = grouped_folds(set.groups.of_row, fold_count, options.seed);
  if (options.gated.base == BaseKind::mlp) {
    return shared(fit_mlp(features, set.watts(), folds, options.seed, options.progress));
  }
  return shared(
      boost_with_early_stopping(features, set.watts(), folds, options.seed, options.progress));
}

const std::shared_ptr<const FrozenBase>& base_of(const Model& source) {
  const auto& base = parts_of(source).base;
  if (!base) {
    throw Error("the source model corrects a column of predictions, so it has no base to pass on",
                "Adapt from a model that `train` made, or pass --base-column again");
  }
  return base;
}

const Model& nearest(std::span<const Model> sources, const Gpu& target) {
  return *std::ranges::min_element(sources, {}, [&](const Model& source) {
    return architectural_distance(target, base_of(source)->gpu);
  });
}

/// Says how well the source suits the target.
void compare_with_source(const Parts& parts, const TrainingSet& set, FittedEstimator& fit) {
  const FrozenBase& base = *parts.base;
  fit.notes.push_back(fmt::format("the architectural distance from {} is {:.2f}",
                                  printable(base.gpu.name),
                                  architectural_distance(set.gpu, base.gpu)));
  std::vector<std::string> lacking = base.layout.counters;
  std::erase_if(lacking, [&](const std::string& name) {
    return std::ranges::count(set.inputs, name, &ModelInput::name) > 0;
  });
  if (!lacking.empty()) {
    fit.warnings.push_back(
        fmt::format("the base also reads {}, which the samples lack; it gets the source's mean",
                    printable(join(lacking))));
  }
  const double ratio = set.gpu.tdp_w / base.gpu.tdp_w / parts.base_scale;
  if (ratio > 2 || ratio < 0.5) {
    fit.warnings.push_back(fmt::format(
        "the source is a {:g} W part and this is a {:g} W one; --scale-base may do much better",
        base.gpu.tdp_w, set.gpu.tdp_w));
  }
}

void check_adaptable(std::span<const Model> sources, const TrainingSet& set,
                     const GatedOptions& options) {
  if (sources.empty() == options.base_column.empty()) {
    throw UsageError("the gated method needs either a source model or a column of predictions",
                     "Pass --from MODEL or --base-column NAME, but not both");
  }
  if (options.base != BaseKind::trees || !options.base_model.empty()) {
    throw UsageError("adapting keeps the source's base", "Choose the base when you train");
  }
  if (const auto defect = defect_of_base(set, options.base_column)) {
    throw Error(*defect, std::string(descriptor_advice));
  }
  if (set.labelled.size() < fewest_labels_to_adapt) {
    throw Error(fmt::format("the samples have {}, and the gated method needs at least {}",
                            count_of(set.labelled.size(), "label"), fewest_labels_to_adapt),
                "Fill in power_w for more rows; a dozen is a good start");
  }
}

}  // namespace

FittedEstimator train(const TrainingSet& set, const FitOptions& options) {
  const GatedOptions& gated = options.gated;
  if (gated.scale_base || gated.lambda) {
    throw UsageError("a scaled base and lambda are options of adapting");
  }
  const Encoder encoder(set.inputs);
  const auto layout = FeatureLayout::of(encoder.names(), encoder.encode(set.pool));
  auto [regressor, held_out] = make_regressor(layout, encoder, set, options);

  FittedEstimator fit =
      finish({.base = freeze(set.gpu, layout, std::move(regressor))}, std::move(held_out), set);
  if (!gated.base_model.empty()) {
    fit.warnings.push_back(fmt::format(
        "your base has a MAPE of {:.1f}% on these labels. If it was fitted on them, that flatters "
        "it and its intervals are too narrow; models adapted from it are validated afresh",
        fit.validation->mape_percent));
    fit.validation.reset();
  }
  return fit;
}

FittedEstimator adapt(std::span<const Model> sources, const TrainingSet& set,
                      const FitOptions& options) {
  check_adaptable(sources, set, options.gated);
  const Model* source = sources.empty() ? nullptr : &nearest(sources, set.gpu);
  Parts parts{.base = source != nullptr ? base_of(*source) : nullptr};
  const Gpu& source_gpu = source != nullptr ? parts.base->gpu : set.gpu;
  if (options.gated.scale_base) parts.base_scale = set.gpu.tdp_w / source_gpu.tdp_w;

  const GatedEstimator direct(set.inputs, set.gpu, parts);
  const Matrix encoded = direct.encoder().encode(set.labelled);
  const Descriptors ratios = log_ratios(set.gpu, source_gpu);
  auto [head, held_out] =
      fit_head(encoded, direct.base_watts(columns_of(set.inputs, set.labelled), encoded),
               set.watts(), grouped_folds(set.groups.of_row, fold_count, options.seed),
               {.descriptors = {ratios.begin(), ratios.end()},
                .lambda = options.gated.lambda,
                .seed = options.seed,
                .progress = options.progress});
  parts.head = std::move(head);

  FittedEstimator fit = finish(parts, std::move(held_out), set, source);
  if (source == nullptr) return fit;
  fit.sources = {{.id = source->id(), .gpu = source->info().gpu.name}};
  compare_with_source(parts, set, fit);
  if (sources.size() > 1) {
    fit.warnings.emplace_back("the gated method has one base, so only the nearest source is used");
  }
  return fit;
}

}  // namespace wattbridge::gated
