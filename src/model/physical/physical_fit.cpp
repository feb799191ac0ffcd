#include "model/physical/physical_fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "model/inputs.hpp"
#include "model/physical/calibration.hpp"
#include "model/physical/cells.hpp"
#include "model/physical/imputer.hpp"
#include "model/physical/physical_estimator.hpp"
#include "numeric/folds.hpp"
#include "numeric/metrics.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::physical {
namespace {

/// Beyond this many labels, similar ones are averaged. Errors are shared within a workload, so
/// more rows of it teach little.
constexpr std::size_t most_observations = 400;
/// A label this many times above or below the median of its cell is clipped before averaging.
constexpr double cell_clip = 3;
constexpr std::size_t least_validated_groups = 3;
/// A label is reported once it has lost this much weight.
constexpr double reported_outlier_variance = 0.2 * 0.2;

/// The limit in force: the one that the log records, else the TDP, unless the labels exceed it.
double power_limit(const TrainingSet& set) {
  const double recorded = quantile(set.pool.numbers(column::power_limit), 0.9);
  const double limit = is_missing(recorded) ? set.gpu.tdp_w : recorded;
  const double high = quantile(set.watts(), 0.75);
  return high > 1.1 * limit ? 1.2 * high : limit;
}

/// The labelled rows with their gaps filled.
struct Labels {
  Matrix x;
  Vector imputation_variances;
};

Labels complete_labels(const Prior& prior, const Gaussian& distribution, const Samples& labelled) {
  const Equation& equation = prior.trend.equation;
  const Vector coefficients = prior.trend.coefficients(prior.belief.mean);
  Labels labels = {normalised_inputs(equation.inputs(), labelled), Vector(labelled.size())};
  Imputer imputer(equation.inputs(), distribution);
  for (std::size_t i = 0; i < labelled.size(); ++i) {
    if (imputer.fill_row(labels.x, i))
      labels.imputation_variances[i] = imputer.imputation_variance(equation, coefficients);
  }
  return labels;
}

Observation observe(const Trend& trend, const TrainingSet& set, const Labels& labels,
                    const Cell& cell) {
  Vector watts = take(set.watts(), cell);
  const double median = quantile(watts, 0.5);
  for (double& value : watts) value = std::clamp(value, median / cell_clip, median * cell_clip);
  Observation observation = {.log_watts = std::log(mean(watts)),
                             .group = set.groups.of_row[cell.front()],
                             .imputation_variance = mean(take(labels.imputation_variances, cell))};
  for (std::size_t k = 0; k < labels.x.columns(); ++k) {
    observation.point.x.push_back(mean(take(labels.x.column(k), cell)));
  }
  trend.locate(observation.point);
  return observation;
}

/// The error of each label in log(watts), less the mean error of its cell.
Vector scatter_in_cells(const Fitted& fitted, const TrainingSet& set, std::span<const Cell> cells) {
  Vector errors(set.labelled.size());
  if (cells.size() == errors.size()) return errors;
  const auto columns = columns_of(set.inputs, set.labelled);
  const Vector predicted = PhysicalEstimator(fitted).watts(columns, errors.size());
  const std::span<const double> watts = set.watts();
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = std::log(watts[i] / predicted[i]);
  for (const Cell& cell : cells) {
    const double shared = mean(take(errors, cell));
    for (const std::size_t i : cell) errors[i] -= shared;
  }
  return errors;
}

/// The variance of a normal with the same 90% range, which a few wild labels cannot inflate.
double robust_variance(Vector errors) {
  if (errors.empty()) return 0;
  for (double& error : errors) error = std::abs(error);
  const double sd = quantile(errors, 0.9) / z_90;
  return sd * sd;
}

std::optional<Validation> validate_by_group(const TrainingSet& set, std::span<const Cell> cells,
                                            const HeldOut& held_out, const Vector& scatter) {
  if (set.groups.count < least_validated_groups) return {};
  MetricsAccumulator metrics;
  const std::span<const double> watts = set.watts();
  for (std::size_t c = 0; c < cells.size(); ++c) {
    for (const std::size_t i : cells[c]) {
      metrics.add(watts[i], watts[i] * std::exp(-held_out.errors[c] - scatter[i]));
    }
  }
  const Metrics result = metrics.result();
  return Validation{set.groups.kind, set.groups.count, result.rows, result.mape_percent,
                    result.rmse_w};
}

LogOffsets log_offsets_of(const DatasheetPrior& datasheet, const Vector& parameters) {
  const std::vector<std::string> names = datasheet.equation.coefficient_names();
  LogOffsets log_offsets;
  for (std::size_t k = 0; k < datasheet.equation.limit_index(); ++k) {
    // Exactly none means that nothing bore on it, as with the voltage curve at one clock.
    const double log_offset = parameters[k] - datasheet.belief.mean[k];
    if (log_offset != 0) log_offsets[names[k]] = log_offset;
  }
  return log_offsets;
}

void remark(FittedEstimator& result, const TrainingSet& set, std::span<const Cell> cells,
            const Inference& inference) {
  if (cells.size() < set.labelled.size()) {
    result.notes.push_back(fmt::format("averaged {} into {} of similar rows",
                                       count_of(set.labelled.size(), "label"),
                                       count_of(cells.size(), "cell")));
  }
  std::size_t outliers = 0;
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (inference.outlier_variance[c] > reported_outlier_variance) outliers += cells[c].size();
  }
  if (outliers > 0) {
    result.notes.push_back(fmt::format("gave little weight to {} that the others contradict",
                                       count_of(outliers, "label")));
  }
  if (cells.empty()) {
    result.warnings.emplace_back(
        "no row has power_w, so the model rests on its prior alone and its intervals are wide; "
        "`suggest` lists the rows most worth measuring");
  }
}

}  // namespace

FittedEstimator fit(const TrainingSet& set, std::span<const SourcePrior> sources,
                    const Progress& progress) {
  const DatasheetPrior datasheet = datasheet_prior(set.gpu, set.inputs, power_limit(set));
  const Prior prior = informed_prior(datasheet, set.gpu, sources);
  const std::vector<Input>& inputs = datasheet.equation.inputs();
  Gaussian distribution = input_distribution(normalised_inputs(inputs, set.pool));

  const Labels labels = complete_labels(prior, distribution, set.labelled);
  const std::vector<Cell> cells =
      gather_cells(inputs, labels.x, set.groups.of_row, most_observations);
  std::vector<Observation> observations;
  observations.reserve(cells.size());
  for (const Cell& cell : cells) observations.push_back(observe(prior.trend, set, labels, cell));

  const Inference inference = infer(prior, observations, progress);
  const HeldOut held_out = hold_out_groups(observations, inference);
  Fitted fitted = {.posterior = summarise(prior, observations, inference),
                   .input_distribution = std::move(distribution),
                   .interval_scale = fit_interval_scale(observations, held_out),
                   .log_offsets = log_offsets_of(datasheet, inference.parameters)};
  const Vector scatter = scatter_in_cells(fitted, set, cells);
  // Noise that was measured outright needs no scaling.
  fitted.posterior.variances.noise -= inference.extra_noise;
  fitted.scatter = robust_variance(scatter) + inference.extra_noise;

  FittedEstimator result = {.estimator = std::make_shared<PhysicalEstimator>(std::move(fitted)),
                            .validation = validate_by_group(set, cells, held_out, scatter)};
  remark(result, set, cells, inference);
  return result;
}

}  // namespace wattbridge::physical
