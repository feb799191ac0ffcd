#pragma once

// The paper's method: a frozen base from the source GPU, plus a gated residual head on the target.

#include "model/methods.hpp"

namespace wattbridge::gated {

/// Fits the base, or takes the user's XGBoost model as it.
FittedEstimator train(const TrainingSet& set, const FitOptions& options);

/// Fits a head over the base of the nearest source, or over a column of the user's predictions.
FittedEstimator adapt(std::span<const Model> sources, const TrainingSet& set,
                      const FitOptions& options);

std::shared_ptr<const Estimator> load(const JsonField& root, const ModelInfo& info,
                                      const LoadOptions& options);

}  // namespace wattbridge::gated
