#pragma once

#include <span>

namespace wattbridge {

/// The standard normal's 95th percentile: a 90% interval is this many standard deviations each way.
inline constexpr double z_90 = 1.6448536269514722;

constexpr double square(double value) { return value * value; }

// These skip missing values, and return missing if too few are left.

double mean(std::span<const double> values);
/// With n - 1 in the denominator.
double standard_deviation(std::span<const double> values);
double root_mean_square(std::span<const double> values);
/// Interpolated linearly between order statistics, for a level from 0 to 1. It takes linear time.
double quantile(std::span<const double> values, double level);

/// The quantile of Student's t distribution.
double student_t_quantile(double level, double degrees_of_freedom);

}  // namespace wattbridge
