#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/estimator.hpp"
#include "model/physical/base_blend.hpp"
#include "model/physical/posterior.hpp"
#include "model/physical/tree_blend.hpp"

namespace wattbridge::physical {

/// The variance of noise beyond the posterior's, by the predicted power. Rows at idle, at full load
/// and in between scatter quite differently.
struct Scatter {
  Vector watts = {1};  ///< Ascending.
  Vector variances = {0};

  double at(double predicted_w) const;
};

/// Everything that a model file holds for this method.
struct Fitted {
  Posterior posterior;
  Gaussian input_distribution;  ///< For guessing missing inputs.
  double interval_scale = 1;    ///< See `fit_interval_scale`.
  Scatter scatter{};
  LogOffsets log_offsets;
  double kinds = 0;          ///< See `count_kinds`. It is 0 only with no labels.
  double gain = 1;           ///< A factor that removes the bias in energy.
  double limit_w = missing;  ///< See `Estimator::limit_w`.
  std::optional<TreeBlend> blend{};
  /// With this, the model has one input after those of the equation, which holds the base.
  std::optional<BaseBlend> base{};
};

/// Watts by `Part`.
using Parts = std::array<double, part_count>;

class PhysicalEstimator : public Estimator {
 public:
  explicit PhysicalEstimator(Fitted fitted);

  void predict(InputColumns inputs, const PredictionBuffers& out) const override;
  double limit_w() const override { return fitted_.limit_w; }
  Json to_json() const override;
  std::vector<Fact> describe() const override;

  const Fitted& fitted() const { return fitted_; }
  const Equation& equation() const { return fitted_.posterior.trend.equation; }
  const Vector& coefficients() const { return coefficients_; }
  /// `Posterior::update`, with the similarities starting at a whole block.
  const QuadraticForm& update() const { return update_; }

  /// The predictions alone and without the base, for any number of rows.
  Vector watts(InputColumns inputs, std::size_t rows) const;

  /// Divides up each row's predicted `watts`. Idle is the power at the same clocks with no
  /// activity.
  std::vector<Parts> explain(InputColumns inputs, std::span<const double> watts) const;

  /// The posterior covariance of log(watts) between the rows of `x`, which are normalised and
  /// complete. It leaves out the noise.
  Matrix covariance(const Matrix& x, std::span<const std::size_t> group_of_row) const;

  /// What this model, which is of `gpu`, can teach one of another GPU.
  SourcePrior source_prior(const Gpu& gpu) const;

 private:
  class Row;

  Fitted fitted_;
  Vector coefficients_;
  std::size_t gradient_blocks_;
  std::vector<std::size_t> slots_;  ///< Where each feature lies among a row's blocks.
  QuadraticForm update_;
};

/// Throws "only a physical model can `ability`" if the model has another method.
const PhysicalEstimator& estimator_of(const Model& model, std::string_view ability);

/// The normalised inputs of every row. Missing stays missing.
Matrix normalised_inputs(const std::vector<Input>& inputs, const Samples& samples);

}  // namespace wattbridge::physical
