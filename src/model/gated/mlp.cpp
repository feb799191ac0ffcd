#include "model/gated/mlp.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "model/model_json.hpp"
#include "numeric/minimise.hpp"
#include "numeric/statistics.hpp"
#include "numeric/vector_math.hpp"

namespace wattbridge::gated {

Matrix Scaling::apply(const Matrix& features) const {
  Matrix scaled(features.rows(), centres.size());
  for (std::size_t k = 0; k < centres.size(); ++k) {
    standardise(features.column(k), centres[k], gains[k], 0, scaled.column(k));
  }
  return scaled;
}

Mlp Mlp::from_json(const JsonField& field, std::size_t feature_count) {
  constexpr double limit = largest_stored_number;
  Mlp mlp;
  mlp.network = {.inputs = feature_count,
                 .channels = static_cast<std::size_t>(field["channels"].integer(1, 1024)),
                 .gated = field["gated"].boolean(),
                 .context = stored_numbers(field["context"], field["context"].items().size())};
  mlp.scaling = {.centres = stored_numbers(field["centres"], feature_count),
                 .gains = stored_numbers(field["gains"], feature_count)};
  mlp.output_centre = field["output_centre"].number(-limit, limit);
  mlp.output_scale = field["output_scale"].number(0, limit);
  mlp.lambda = field["lambda"].number(0, limit);
  mlp.weights = stored_numbers(field["weights"], mlp.network.weight_count());
  return mlp;
}

Json Mlp::to_json() const {
  return Json::object()
      .set("kind", "mlp")
      .set("channels", network.channels)
      .set("gated", network.gated)
      .set("context", network.context)
      .set("centres", scaling.centres)
      .set("gains", scaling.gains)
      .set("output_centre", output_centre)
      .set("output_scale", output_scale)
      .set("lambda", lambda)
      .set("weights", weights);
}

void Mlp::optimise(const Matrix& features, std::span<const double> targets, int iterations) {
  // The loss passes over its rows twice for each channel, so it gets as many as the cache holds.
  constexpr std::size_t rows_per_block = 2048;
  std::vector<Matrix> blocks;
  for (std::size_t start = 0; start < targets.size(); start += rows_per_block) {
    std::vector<std::size_t> rows(std::min(rows_per_block, targets.size() - start));
    std::iota(rows.begin(), rows.end(), start);
    blocks.push_back(scaling.apply(features.select_rows(rows)));
  }
  std::vector<double> y(targets.begin(), targets.end());
  for (double& target : y) target = (target - output_centre) / output_scale;
  const auto objective = [&](std::span<const double> point, std::span<double> gradient) {
    double loss = 0;
    std::vector<double> slopes(gradient.size());
    std::ranges::fill(gradient, 0);
    for (std::size_t k = 0; k < blocks.size(); ++k) {
      const auto wanted = std::span(y).subspan(k * rows_per_block, blocks[k].rows());
      loss += network.loss(point, blocks[k], wanted, k == 0 ? lambda : 0, slopes);
      add_scaled(1, slopes, gradient);
    }
    return loss;
  };
  weights = minimise(objective, weights, {.max_iterations = iterations, .tolerance = 1e-4});
}

std::vector<double> Mlp::predict(const Matrix& features) const {
  std::vector<double> out = network.forward(weights, scaling.apply(features));
  for (double& value : out) value = output_centre + output_scale * value;
  return out;
}

std::string Mlp::describe() const {
  return fmt::format("{} of {} channels and {} weights, lambda {:.3g}",
                     network.gated ? "a gated network" : "an MLP", network.channels, weights.size(),
                     lambda);
}

std::vector<double> held_out_predictions(const Mlp& start, const Matrix& features,
                                         std::span<const double> targets,
                                         std::span<const Fold> folds, int iterations,
                                         const Progress& progress) {
  std::vector<double> held_out(folds.empty() ? 0 : targets.size(), missing);
  for (std::size_t k = 0; k < folds.size(); ++k) {
    if (progress) progress("Validating", k, folds.size());
    const Fold& fold = folds[k];
    Mlp mlp = start;
    mlp.optimise(features.select_rows(fold.train), take(targets, fold.train), iterations);
    const auto predicted = mlp.predict(features.select_rows(fold.test));
    for (std::size_t i = 0; i < predicted.size(); ++i) held_out[fold.test[i]] = predicted[i];
  }
  return held_out;
}

CrossValidated<Mlp> fit_mlp(const Matrix& features, std::span<const double> watts,
                            std::span<const Fold> folds, std::uint64_t seed,
                            const Progress& progress) {
  constexpr int iterations = 200;
  constexpr double lambda_per_row = 1e-3;
  constexpr double smallest_spread = 0.05;  // Of the peak: below it, standardising magnifies noise.

  Mlp mlp;
  mlp.network = {.inputs = features.columns(), .channels = 16, .gated = false};
  for (std::size_t k = 0; k < features.columns(); ++k) {
    const auto column = features.column(k);
    const bool constant = std::ranges::min(column) == std::ranges::max(column);
    mlp.scaling.centres.push_back(mean(column));
    mlp.scaling.gains.push_back(
        constant ? 0 : 1 / std::max(smallest_spread, standard_deviation(column)));
  }
  mlp.output_centre = mean(watts);
  mlp.output_scale = std::fmax(standard_deviation(watts), 0.01 * mlp.output_centre);
  mlp.lambda = lambda_per_row * static_cast<double>(watts.size());
  mlp.weights = mlp.network.random_weights(seed);

  auto held_out = held_out_predictions(mlp, features, watts, folds, iterations, progress);
  mlp.optimise(features, watts, iterations);
  return {std::move(mlp), std::move(held_out)};
}

}  // namespace wattbridge::gated
