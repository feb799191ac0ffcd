#pragma once

#include <cstddef>
#include <optional>

#include "wattbridge/samples.hpp"

namespace wattbridge::online {

/// Finds a lasting shift in a noisy series of log-ratios, by cumulative sums in both directions.
class DriftDetector {
 public:
  /// `slack` is how far from 0 this ratio may be for other reasons than drift.
  /// Returns the size of the shift once it is sure of one, and then starts afresh.
  std::optional<double> add(double log_ratio, double slack = 0);

  /// Whether evidence of a shift is building up.
  bool suspicious() const { return up_.count > 0 || down_.count > 0; }

 private:
  struct Run {
    double excess = 0;
    double sum = 0;
    std::size_t count = 0;

    void add(double value, double allowance, double cap);
  };

  Run up_;
  Run down_;
  double previous_ = missing;
  double noise_sd_ = 0;
  double changes_ = 0;
};

}  // namespace wattbridge::online
