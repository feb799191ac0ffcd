#pragma once

#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// Throws UsageError unless `confidence` is from 0.5 up to 1.
void check_confidence(double confidence);

/// For each row, the watts that it stays under with this probability: `watts` at 0.5, and `high_w`
/// at 0.95.
std::vector<double> upper_bounds(const Predictions& predictions, double confidence);

}  // namespace wattbridge
