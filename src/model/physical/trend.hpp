#pragma once

#include <span>
#include <vector>

#include "model/physical/equation.hpp"
#include "model/physical/kernel.hpp"

namespace wattbridge::physical {

/// One row, in each of the forms that the model reads.
struct Point {
  Vector x;                  ///< Normalised inputs, none missing.
  std::vector<float> place;  ///< Their coordinates for the kernel.
  Vector borrowed;           ///< The value of each borrowed surface there.
};

/// The parametric part of a model: the equation, plus the corrections that sources learned on
/// their own GPUs. Its parameters are the logarithms of the equation's coefficients, then a weight
/// for each borrowed surface.
struct Trend {
  Equation equation;
  std::vector<Surface> borrowed;

  std::size_t parameter_count() const { return equation.coefficient_count() + borrowed.size(); }

  /// Fills the rest of `point` from its `x`.
  void locate(Point& point) const;
  /// The parameters with their logarithms undone, as `evaluate` takes them.
  Vector coefficients(std::span<const double> parameters) const;
  /// `gradient` gets d log(watts) / d parameter.
  Level evaluate(std::span<const double> coefficients, const Point& point,
                 std::span<double> gradient) const;
};

}  // namespace wattbridge::physical
