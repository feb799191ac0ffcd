#include "model/gated/head.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/gated/encoding.hpp"
#include "numeric/metrics.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"
#include "numeric/vector_math.hpp"

namespace wattbridge::gated {
namespace {

constexpr double unvalidated_lambda = 0.1;
constexpr int iterations = 200;
// Enough to settle some 200 weights. Validation is 30 fits, and the final one has every label.
constexpr double most_labels_to_validate_with = 5000;

/// The loss is a sum over labels, and labels of one workload repeat each other, so the useful
/// range of lambda moves up with their number.
std::vector<double> lambdas_to_try(std::size_t labels) {
  std::vector<double> lambdas = {3, 1, 0.3, 0.1, 0.03, 0.01};
  for (double& lambda : lambdas) lambda *= std::sqrt(static_cast<double>(labels) / 25);
  return lambdas;
}

Mlp untrained_head(const Matrix& encoded, std::span<const double> residuals,
                   std::span<const double> watts, const HeadOptions& options) {
  Mlp head;
  head.network = {.inputs = encoded.columns(),
                  .channels = options.channels,
                  .gated = options.gated,
                  .context = options.descriptors};
  head.scaling = {.centres = FeatureLayout::of({}, encoded).fills,
                  .gains = std::vector(encoded.columns(), 1.0)};
  // In these units one range of lambda suits a 70 W board and a 700 W one.
  head.output_scale = std::fmax(standard_deviation(residuals), 0.01 * mean(watts));
  head.lambda = options.lambda.value_or(unvalidated_lambda);
  head.weights = head.network.random_weights(options.seed);
  return head;
}

/// The same test rows, and a random share of the rows to fit on.
std::vector<Fold> thinned(std::span<const Fold> folds, double share, std::uint64_t seed) {
  std::vector<Fold> thin(folds.begin(), folds.end());
  for (Fold& fold : thin) {
    auto kept = Random(seed).permutation(fold.train.size());
    kept.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(kept.size()))));
    std::ranges::sort(kept);
    fold.train = take(fold.train, kept);
  }
  return thin;
}

double mape(std::span<const double> watts, std::span<const double> predicted) {
  MetricsAccumulator metrics;
  for (std::size_t i = 0; i < watts.size(); ++i) metrics.add(watts[i], predicted[i]);
  return metrics.result().mape_percent;
}

}  // namespace

CrossValidated<Mlp> fit_head(const Matrix& encoded, std::span<const double> base_watts,
                             std::span<const double> watts, std::span<const Fold> folds,
                             const HeadOptions& options) {
  std::vector<double> residuals(watts.begin(), watts.end());
  add_scaled(-1, base_watts, residuals);
  CrossValidated<Mlp> best{untrained_head(encoded, residuals, watts, options), {}};

  const auto candidates =
      options.lambda ? std::vector{*options.lambda} : lambdas_to_try(watts.size());
  const double share =
      std::min(1.0, most_labels_to_validate_with / static_cast<double>(watts.size()));
  const std::vector<Fold> thin_folds = thinned(folds, share, options.seed);
  double best_error = std::numeric_limits<double>::infinity();
  for (std::size_t k = 0; k < candidates.size() && !folds.empty(); ++k) {
    if (options.progress) options.progress("Choosing lambda", k, candidates.size());
    Mlp head = best.fitted;
    head.lambda = candidates[k] * share;  // The same penalty for each label.
    auto held_out = held_out_predictions(head, encoded, residuals, thin_folds, iterations);
    add_scaled(1, base_watts, held_out);
    if (const double error = mape(watts, held_out); error < best_error) {
      best_error = error;
      best.fitted.lambda = candidates[k];
      best.held_out = std::move(held_out);
    }
  }
  best.fitted.optimise(encoded, residuals, iterations);
  return best;
}

}  // namespace wattbridge::gated
