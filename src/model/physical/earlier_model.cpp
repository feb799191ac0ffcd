#include "model/physical/earlier_model.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "model/base_column.hpp"
#include "model/power_limit.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::physical {
namespace {

/// No board's limit is this many times its TDP.
constexpr double most_limit_ratio = 2;
/// The spread of log(watts) that the datasheet must expect over a source's labels to judge them.
constexpr double telling_spread = 0.1;
/// A source follows its counters if its own spread is at least this share of that.
constexpr double least_following = 0.25;

/// From this many groups of labels, counters that an earlier model lacks are worth a fresh fit.
constexpr std::size_t groups_for_new_counters = 8;
/// Labels disagree with an earlier model once they are this many standard deviations from it.
constexpr double drift_sds = 2;
constexpr double most_drift = 0.7;

std::vector<Point> centres_of(const Fitted& fitted) {
  const Surface& correction = fitted.posterior.correction;
  const std::vector<Input>& inputs = fitted.posterior.trend.equation.inputs();
  std::vector<Point> points(correction.size(), {fitted.input_distribution.mean, {}, {}});
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t k = 0; k < correction.inputs().size(); ++k) {
      const std::size_t input = correction.inputs()[k];
      points[i].x[input] = reading_at(inputs[input].kind, correction.centres()(i, k));
    }
    fitted.posterior.trend.locate(points[i]);
  }
  return points;
}

const Fitted& fitted_in(const Model& source) {
  return estimator_of(source, "be a source").fitted();
}

}  // namespace

std::optional<std::string> defect_of(const Model& source) {
  const Fitted& fitted = fitted_in(source);
  const Trend& trend = fitted.posterior.trend;
  const Gpu& gpu = source.info().gpu;
  const Vector coefficients = trend.coefficients(fitted.posterior.parameters);
  const double limit = coefficients[trend.equation.limit_index()];
  if (limit > most_limit_ratio * gpu.tdp_w) {
    return fmt::format("it reaches {:.0f} W, far more than one board of {:g} W draws", limit,
                       gpu.tdp_w);
  }
  const DatasheetPrior datasheet = datasheet_prior(gpu, counters_of(source), gpu.tdp_w);
  const Vector guesses = Trend{datasheet.equation, {}}.coefficients(datasheet.belief.mean);
  Vector gradient(std::max(coefficients.size(), guesses.size()));
  Vector expected;
  Vector own;
  for (const Point& point : centres_of(fitted)) {
    expected.push_back(datasheet.equation.evaluate(guesses, point.x, gradient).log_watts);
    const Level level = trend.evaluate(coefficients, point, gradient);
    own.push_back(level.log_watts +
                  level.error_scale * fitted.posterior.correction.evaluate(point.place));
  }
  const double spread = standard_deviation(expected);
  if (!(spread > telling_spread)) return {};
  // The slope of its own power against the datasheet's.
  const double slope =
      (dot(own, expected) / static_cast<double>(own.size()) - mean(own) * mean(expected)) /
      (spread * spread);
  const bool is_held = is_at_limit(std::exp(quantile(own, 0.75)), gpu.tdp_w);
  if (slope >= least_following || is_held) return {};
  return "its power does not follow its counters, as with a stuck sensor or shuffled labels";
}

bool can_go_on_from(const Model& source, const TrainingSet& set) {
  const ModelInfo& info = source.info();
  const std::span<const ModelInput> counters = counters_of(source);
  const auto is_in = [](std::span<const ModelInput> inputs) {
    return [inputs](const ModelInput& input) {
      return std::ranges::count(inputs, input.name, &ModelInput::name) > 0;
    };
  };
  const DatasheetPrior datasheet = datasheet_prior(set.gpu, counters, set.gpu.tdp_w);
  const Fitted& fitted = fitted_in(source);
  return same_part(info.gpu.name, set.gpu.name) && info.gpu.tdp_w == set.gpu.tdp_w &&
         fitted.posterior.correction.size() > 0 &&
         fitted.posterior.trend.equation.coefficient_names() ==
             datasheet.equation.coefficient_names() &&
         std::ranges::all_of(counters, is_in(set.inputs)) &&
         (set.groups.count < groups_for_new_counters ||
          std::ranges::all_of(set.inputs, is_in(counters)));
}

std::vector<ModelInput> widened_inputs(const Model& source, const TrainingSet& set) {
  const std::span<const ModelInput> counters = counters_of(source);
  std::vector<ModelInput> inputs(counters.begin(), counters.end());
  for (ModelInput& input : inputs) {
    input.min = std::fmin(input.min, quantile(set.labelled.numbers(input.name), 0));
    input.max = std::fmax(input.max, quantile(set.labelled.numbers(input.name), 1));
  }
  return inputs;
}

Prior prior_from(const Fitted& earlier, const DatasheetPrior& datasheet) {
  Prior prior = {earlier.posterior.trend, datasheet.belief};
  const std::size_t limit = datasheet.equation.limit_index();
  for (std::size_t k = limit + 1; k < earlier.posterior.parameters.size(); ++k) {
    append_parameter(prior.belief, 0, 0.1);
  }
  prior.belief.mean = earlier.posterior.parameters;
  // A limit is a setting, which may have been raised since.
  if (datasheet.belief.mean[limit] > prior.belief.mean[limit] + 0.15) {
    prior.belief.mean[limit] = datasheet.belief.mean[limit];
  }
  return prior;
}

std::vector<Observation> anchors_of(const Fitted& earlier, std::size_t first_group) {
  const Posterior& posterior = earlier.posterior;
  const Vector coefficients = posterior.trend.coefficients(posterior.parameters);
  Vector gradient(coefficients.size());
  std::vector<Observation> anchors;
  for (const Point& point : centres_of(earlier)) {
    anchors.push_back(
        {.point = point,
         .log_watts = posterior.trend.evaluate(coefficients, point, gradient).log_watts,
         .group = first_group + anchors.size(),
         .anchor_weight = posterior.correction.weights()[anchors.size()]});
  }
  return anchors;
}

Drift measure_drift(const PhysicalEstimator& earlier, InputColumns inputs, const TrainingSet& set) {
  if (set.labelled.empty()) return {};
  Predictions out;
  // The labels are compared with the model itself, so its base counts as absent.
  std::vector<std::span<const double>> columns(inputs.begin(), inputs.end());
  if (earlier.fitted().base) columns.emplace_back();
  earlier.predict(columns, out.buffers(set.labelled.size()));
  const std::vector<double> limits = limits_of(set.labelled, set.gpu.tdp_w * most_limit_ratio);
  Vector errors(set.groups.count);
  Vector rows(set.groups.count);
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const double error = std::log(set.watts()[i] / std::min(out.watts[i], limits[i]));
    errors[set.groups.of_row[i]] += std::clamp(error, -most_drift, most_drift);
    ++rows[set.groups.of_row[i]];
  }
  std::ranges::transform(errors, rows, errors.begin(), std::divides());
  const double claimed = drift_sds * root_mean_square(out.systematic_sd);
  const double size = root_mean_square(errors);
  const bool agree = size < claimed && std::abs(mean(errors)) <
                                           claimed / std::sqrt(static_cast<double>(errors.size()));
  return agree ? Drift{} : Drift{mean(errors), size * size};
}

}  // namespace wattbridge::physical
