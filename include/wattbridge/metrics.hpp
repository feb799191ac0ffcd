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

/// Builds `Metrics` a row at a time.
class MetricsAccumulator {
 public:
  void add(double measured_w, double predicted_w, double low_w = missing, double high_w = missing);
  Metrics result() const;

 private:
  std::size_t rows_ = 0;
  std::size_t intervals_ = 0;
  std::size_t covered_ = 0;
  double relative_error_ = 0;
  double squared_error_ = 0;
  double measured_ = 0;
  double predicted_ = 0;
  double half_width_ = 0;
};

}  // namespace wattbridge
