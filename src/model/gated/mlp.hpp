#pragma once

#include "model/gated/network.hpp"
#include "model/gated/regressor.hpp"
#include "numeric/folds.hpp"
#include "wattbridge/fit_options.hpp"

namespace wattbridge::gated {

/// Maps each column to (value - centre) * gain, and a missing value to 0, which is the centre.
struct Scaling {
  std::vector<double> centres;
  std::vector<double> gains;

  Matrix apply(const Matrix& features) const;
};

/// A fitted `Network` with the scaling of its inputs and output. It serves as the MLP base and,
/// with a gate, as the head. A missing feature counts as its mean in the fit.
struct Mlp : Regressor {
  Network network;
  Scaling scaling;
  double output_centre = 0;
  double output_scale = 1;
  double lambda = 0;
  std::vector<double> weights;

  static Mlp from_json(const JsonField& field, std::size_t feature_count);

  /// Continues from the current weights with the current scaling and `lambda`.
  void optimise(const Matrix& features, std::span<const double> targets, int iterations);

  std::vector<double> predict(const Matrix& features) const override;
  Json to_json() const override;
  std::string describe() const override;
};

/// An MLP base of 16 channels on standardised features. A feature that is constant here, as one
/// source's descriptors are, is ignored: nothing could be learned about other values of it.
CrossValidated<Mlp> fit_mlp(const Matrix& features, std::span<const double> watts,
                            std::span<const Fold> folds, std::uint64_t seed,
                            const Progress& progress = {});

/// What `start`, optimised without each fold, predicts for that fold.
std::vector<double> held_out_predictions(const Mlp& start, const Matrix& features,
                                         std::span<const double> targets,
                                         std::span<const Fold> folds, int iterations,
                                         const Progress& progress = {});

}  // namespace wattbridge::gated
