#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/gated/tree_ensemble.hpp"

namespace wattbridge::gated {

/// Reads a regression model in the JSON of XGBoost 1.7 to 3.x, up to its best iteration if it
/// records one. Its features are matched by name to `feature_names`, and renumbered to suit; with
/// no names given they keep their numbers. `origin` names the text in errors.
TreeEnsemble read_xgboost_json(std::string_view text, const std::string& origin,
                               std::span<const std::string> feature_names = {});

}  // namespace wattbridge::gated
