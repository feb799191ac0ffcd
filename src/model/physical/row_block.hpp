#pragma once

#include <span>
#include <vector>

#include "model/physical/imputer.hpp"
#include "model/physical/posterior.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::physical {

/// What the posterior says of one row.
struct RowEstimate {
  double log_watts = 0;
  double error_scale = 1;
  double update = 0;  ///< What the labels and the trend's uncertainty add to the variance.
  double imputation_variance = missing;  ///< Missing if no input was guessed.
};

/// Estimates `block_rows` rows at once, with a row in each lane of the processor's vectors. Each
/// row gets the same bits as it does alone. This is scratch space, so each thread needs its own.
class RowBlock {
 public:
  /// `update` is over the trend's gradient, and from the next whole block over the similarities.
  RowBlock(const Posterior& posterior, const Gaussian& input_distribution,
           std::span<const double> coefficients, const QuadraticForm& update);

  /// Estimates the rows from `first` on, one for each of `out`. Their normalised inputs go to the
  /// same rows of `x`, if it has columns.
  void estimate(InputColumns columns, std::size_t first, std::span<RowEstimate> out, Matrix& x);

 private:
  std::span<double, lanes> input(std::size_t k) {
    return std::span(x_).subspan(k * lanes).first<lanes>();
  }
  /// Returns whether any value is missing.
  bool read(InputColumns columns, std::size_t first, std::size_t rows);
  /// Returns the row's imputation variance.
  double guess_missing(std::size_t row);
  Levels<lanes> evaluate_trend();

  const Posterior& posterior_;
  std::span<const double> coefficients_;
  const QuadraticForm& update_;
  Imputer imputer_;
  Vector row_;
  // These have a value for each row, side by side.
  Vector x_;
  Vector gradient_;
  std::vector<Block> places_;
  std::vector<Block> features_;
  std::vector<Block> scratch_;
};

}  // namespace wattbridge::physical
