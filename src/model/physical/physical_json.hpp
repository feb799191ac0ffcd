#pragma once

#include <span>

#include "model/physical/physical_estimator.hpp"

namespace wattbridge::physical {

Json fitted_to_json(const Fitted& fitted);

/// Checks every size and range, so that a model that loads can only predict finite watts.
Fitted fitted_from_json(const JsonField& json, const ModelInfo& info);

}  // namespace wattbridge::physical
