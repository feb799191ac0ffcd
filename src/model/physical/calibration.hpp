#pragma once

// How wide the intervals must be, from what the labels show and from what they cannot.

#include <span>

#include "model/groups.hpp"
#include "model/physical/physical_estimator.hpp"

namespace wattbridge::physical {

/// For each observation, in log(watts), as predicted by the other groups alone.
struct HeldOut {
  Vector errors;  ///< Measured minus predicted.
  Vector sds;
};

/// Leaves out one group at a time. It is exact for the linearised model, and needs no refit.
HeldOut hold_out_groups(std::span<const Observation> observations, const Inference& inference);

/// How many different kinds of work the labels show: their programs, or else the distinct places
/// that their counters visit. Rows at idle or at a limit show none.
double count_kinds(const Equation& equation, std::span<const Observation> observations,
                   const Inference& inference, const Groups& groups);

/// What to multiply the posterior's standard deviations by, so that `z_90` of them make a 90%
/// interval for a workload that the model has not seen. An `earlier` model's own scale counts too.
double fit_interval_scale(std::span<const Observation> observations, const Inference& inference,
                          const HeldOut& held_out, double kinds, const Fitted* earlier);

/// The variance that must be added at each level of power for the intervals to hold these labels,
/// given the variance that each has `explained` already. It is nowhere under `least`.
Scatter fit_scatter(std::span<const double> watts, std::span<const double> predicted,
                    double explained, double least);

}  // namespace wattbridge::physical
