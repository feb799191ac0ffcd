#pragma once

#include <span>
#include <vector>

#include "model/physical/datasheet_prior.hpp"

namespace wattbridge::physical {

/// How normalised inputs vary together, from up to a few thousand of the rows of `x`.
Gaussian input_distribution(const Matrix& x);

/// Guesses the missing inputs of a row from the others. It keeps its work for as long as the same
/// inputs are missing, so each thread needs its own.
class Imputer {
 public:
  Imputer(const std::vector<Input>& inputs, const Gaussian& distribution)
      : inputs_(&inputs), distribution_(&distribution) {}

  /// Replaces what is missing in `x`. Returns whether anything was.
  bool fill(std::span<double> x);
  bool fill_row(Matrix& x, std::size_t row);

  /// The variance of log(watts) that the guesses leave in the row just filled.
  double imputation_variance(const Equation& equation, std::span<const double> coefficients);

 private:
  void condition();

  const std::vector<Input>* inputs_;
  const Gaussian* distribution_;
  std::vector<std::size_t> absent_;
  std::vector<std::size_t> conditioned_on_absent_;
  Matrix precision_;
  Matrix covariance_;  ///< Of the absent inputs, given the others.
  Matrix spread_;      ///< Its Cholesky factor.
  Vector row_;
  Vector filled_;
  Vector moved_;
  Vector gradient_;
};

}  // namespace wattbridge::physical
