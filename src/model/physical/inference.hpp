#pragma once

// log(watts) = trend + error scale * (correction + the group's offset) + noise, where the
// correction is a Gaussian process. It and the offsets are integrated out exactly; the trend is
// linearised at its most probable parameters.

#include <optional>
#include <span>
#include <vector>

#include "model/physical/transfer.hpp"
#include "wattbridge/fit_options.hpp"

namespace wattbridge::physical {

struct Observation {
  Point point;
  double log_watts = 0;
  std::size_t group = 0;
  double imputation_variance = 0;  ///< The variance that guessed inputs add.
  double rows = 1;                 ///< How many labels it is the mean of.
  bool is_lower_bound = false;     ///< A lowered power limit held it down.
  /// It is a few moments of a long log, most likely from a change of load.
  bool is_fleeting = false;
  /// An anchor is no label. It stands for what an earlier model of this part knew at one of its
  /// centres, and this is that centre's weight, which the new correction starts from.
  std::optional<double> anchor_weight{};
};

/// Variances of log(watts), the first two at an error scale of 1.
struct Variances {
  double correction = 0;
  double group = 0;
  double noise = 0;
};

/// With n observations and p parameters.
struct Inference {
  Vector parameters;
  Variances variances;
  double extra_noise = 0;  ///< The part of the noise beyond its usual share of the errors.
  Matrix gradients;        ///< n by p.
  Vector error_scales;
  Matrix similarity;        ///< n by n.
  Matrix precision;         ///< The inverse of the observations' covariance under the prior.
  Vector weights;           ///< `precision` times their departure from the prior's mean.
  Vector outlier_variance;  ///< The variance added to each label that the others contradict.
};

/// What is known of the errors when a fit goes on from an earlier model.
struct Inheritance {
  std::optional<Variances> variances;  ///< If absent, they are learned afresh.
  double drift_variance = 0;           ///< How far the board may be from the anchors as a whole.
};

/// It takes time cubic in the observations.
Inference infer(const Prior& prior, std::span<const Observation> observations,
                const Progress& progress, const Inheritance& inheritance = {});

}  // namespace wattbridge::physical
