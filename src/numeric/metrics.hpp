#pragma once

#include "wattbridge/metrics.hpp"

namespace wattbridge {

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
