#pragma once

#include <span>

#include "model/physical/inference.hpp"

namespace wattbridge::physical {

/// For each observation, in log(watts), as predicted by the other groups alone.
struct HeldOut {
  Vector errors;  ///< Measured minus predicted.
  Vector sds;
};

/// Leaves out one group at a time. It is exact for the linearised model, and needs no refit.
HeldOut hold_out_groups(std::span<const Observation> observations, const Inference& inference);

/// What to multiply the posterior's standard deviations by, so that `z_90` of them make a 90%
/// interval for a workload that the model has not seen.
double fit_interval_scale(std::span<const Observation> observations, const HeldOut& held_out);

}  // namespace wattbridge::physical
