#pragma once

#include <span>

#include "model/estimator.hpp"
#include "model/physical/transfer.hpp"
#include "model/training_set.hpp"

namespace wattbridge::physical {

/// Fits the labels of `set`, of which there may be none. The caller fills in the sources.
FittedEstimator fit(const TrainingSet& set, std::span<const SourcePrior> sources,
                    const FitOptions& options = {});

/// Goes on from `source`, a model of the same part, so that what it knew is kept.
FittedEstimator refit(const Model& source, const TrainingSet& set, const FitOptions& options = {});

}  // namespace wattbridge::physical
