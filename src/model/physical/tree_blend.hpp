#pragma once

#include <memory>
#include <optional>
#include <span>

#include "model/gated/regressor.hpp"
#include "model/groups.hpp"

namespace wattbridge::physical {

/// Boosted trees on the normalised inputs, for what many labels show and no smooth function can.
struct TreeBlend {
  std::shared_ptr<const gated::Regressor> trees;
  double weight = 0;  ///< Their share of the prediction.
  double scale = 1;   ///< What their watts are multiplied by.
  /// The range of the smooth predictions over the labels. Trees are flat beyond it, so there the
  /// smooth model's change applies in full.
  double low_w = 0;
  double high_w = 0;

  /// For when the smooth predictions are multiplied by `factor`.
  void rescale(double factor) {
    for (double* value : {&scale, &low_w, &high_w}) *value *= factor;
  }

  /// Turns the smooth predictions for the rows of `x` into blended ones.
  void apply(const Matrix& x, std::span<double> watts) const;
};

/// The blend that does best on held-out groups, if it plainly beats the smooth model alone. That
/// predicts `fitted_w`, and `held_out_w` without the row's group; the blend then replaces those.
std::optional<TreeBlend> fit_tree_blend(const Matrix& x, std::span<const double> watts,
                                        const Groups& groups, std::span<const double> fitted_w,
                                        std::span<double> held_out_w);

}  // namespace wattbridge::physical
