#include "numeric/metrics.hpp"

#include <cmath>

namespace wattbridge {

void MetricsAccumulator::add(double measured_w, double predicted_w, double low_w, double high_w) {
  const double error = predicted_w - measured_w;
  ++rows_;
  relative_error_ += std::abs(error) / measured_w;
  squared_error_ += error * error;
  measured_ += measured_w;
  predicted_ += predicted_w;
  if (is_missing(low_w) || is_missing(high_w)) return;
  ++intervals_;
  if (low_w <= measured_w && measured_w <= high_w) ++covered_;
  half_width_ += (high_w - low_w) / 2 / measured_w;
}

Metrics MetricsAccumulator::result() const {
  Metrics metrics{.rows = rows_};
  if (rows_ > 0) {
    const auto rows = static_cast<double>(rows_);
    metrics.mape_percent = 100 * relative_error_ / rows;
    metrics.rmse_w = std::sqrt(squared_error_ / rows);
    metrics.energy_bias_percent = 100 * (predicted_ - measured_) / measured_;
  }
  if (intervals_ > 0) {
    const auto intervals = static_cast<double>(intervals_);
    metrics.coverage_percent = 100 * static_cast<double>(covered_) / intervals;
    metrics.half_width_percent = 100 * half_width_ / intervals;
  }
  return metrics;
}

}  // namespace wattbridge
