#pragma once

#include <span>

#include "model/physical/inference.hpp"

namespace wattbridge::physical {

// These bound what a prediction costs, however many labels there are.
inline constexpr std::size_t most_centres = 160;
/// The variance costs the square of its centres, so it uses only the first of them.
inline constexpr std::size_t most_variance_centres = 48;

/// What the labels have taught, in a form that no longer needs them.
///
/// A row's features are the trend's gradient, then its error scale times its similarity to the
/// first centres of `correction`. Two rows covary as the correction and the group's offset do under
/// the prior, plus features' `update` features.
struct Posterior {
  Trend trend;
  Vector parameters;
  Surface correction;
  Matrix update;
  Variances variances;
};

Posterior summarise(const Prior& prior, std::span<const Observation> observations,
                    const Inference& inference);

}  // namespace wattbridge::physical
