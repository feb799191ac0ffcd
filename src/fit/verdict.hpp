#pragma once

#include <string>

#include "model/training_set.hpp"

namespace wattbridge {

/// What `model`, which was fitted on `set`, can be trusted for, and what to label next.
std::string verdict_on(const Model& model, const TrainingSet& set);

}  // namespace wattbridge
