#pragma once

#include <cstddef>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// How predictions compare with measurements. Every row weighs the same.
struct Metrics {
  std::size_t rows = 0;
  double mape_percent = missing;
  double rmse_w = missing;
  /// How far the sum of predictions is above the sum of measurements.
  double energy_bias_percent = missing;
  /// The share of measurements inside the 90% interval.
  double coverage_percent = missing;
  /// The interval's mean half-width, relative to the measurement.
  double half_width_percent = missing;
};

}  // namespace wattbridge
