#pragma once

#include <memory>
#include <span>

#include "model/gated/regressor.hpp"
#include "model/physical/equation.hpp"

namespace wattbridge::physical {

/// The equation with its fitted coefficients.
struct FittedEquation {
  const Equation& equation;
  std::span<const double> coefficients;
};

/// Boosted trees on the normalised inputs, which some stored models have. No fit makes them.
/// Trees are flat wherever they saw no label. So they give the watts at the nearest point of a box,
/// and the equation carries those to the row.
struct TreeBlend {
  std::shared_ptr<const gated::Regressor> trees;
  double weight = 0;  ///< Their share of the prediction.
  double scale = 1;   ///< What their watts are multiplied by.
  /// The box: each input's range over the labels, and of a clock only the highest.
  std::vector<double> least{};
  std::vector<double> most{};
  /// The range of the labels' smooth predictions in the box. Beyond it, the smooth model's change
  /// applies in full.
  double low_w = 0;
  double high_w = 0;

  /// For when the smooth predictions are multiplied by `factor`.
  void rescale(double factor) {
    for (double* value : {&scale, &low_w, &high_w}) *value *= factor;
  }

  /// Turns the smooth predictions for the rows of `x` into blended ones.
  void apply(FittedEquation smooth, const Matrix& x, std::span<double> watts) const;
};

}  // namespace wattbridge::physical
