#pragma once

// The default method: an equation with priors from the datasheet and from other GPUs, and a
// Gaussian process on what it leaves.

#include "model/methods.hpp"

namespace wattbridge::physical {

/// Starts from the datasheet alone, so the model owes nothing to any other measurement.
FittedEstimator train(const TrainingSet& set, const FitOptions& options);

/// Starts from the sources, or from the built-in priors if there are none. Sources of another
/// method teach nothing.
FittedEstimator adapt(std::span<const Model> sources, const TrainingSet& set,
                      const FitOptions& options);

std::shared_ptr<const Estimator> load(const JsonField& root, const ModelInfo& info,
                                      const LoadOptions& options);

}  // namespace wattbridge::physical
