#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// How much of a baseline's error a method removes, in percent. Negative means that it adds some.
struct Reduction {
  std::vector<double> per_target;  ///< Missing where either error is.
  std::size_t n = 0;               ///< The targets that have a value.
  double mean = missing;
  // Between targets, so one target has none of these.
  double standard_deviation = missing;
  double low = missing;  ///< The ends of the 95% t-interval of the mean.
  double high = missing;
};

/// Takes one error for each target from each side.
Reduction error_reduction(std::span<const double> baseline, std::span<const double> method);

/// Whether every larger `x` has a larger `y`.
bool grows_with(std::span<const double> x, std::span<const double> y);

}  // namespace wattbridge
