#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/gated/tree_ensemble.hpp"

namespace wattbridge::gated {

/// Reads a regression model in the JSON of XGBoost 1.7 to 3.x, DART included, up to its best
/// iteration if it records one. Its features are matched by name to `feature_names`, and renumbered
/// to suit; with no names given they keep their numbers. `origin` names the text in errors.
TreeEnsemble read_xgboost_json(std::string_view text, const std::string& origin,
                               std::span<const std::string> feature_names = {});

/// XGBoost's file has each split's default direction, but not what counted as missing in the fit.
/// This takes the reading under which `trees` follow `watts` best, and gives its predictions. The
/// two matrices are the same rows, with and without a mean in place of each missing counter.
CrossValidated<TreeEnsemble> infer_missing_values(const TreeEnsemble& trees, const Matrix& filled,
                                                  const Matrix& with_gaps,
                                                  std::span<const double> watts);

}  // namespace wattbridge::gated
