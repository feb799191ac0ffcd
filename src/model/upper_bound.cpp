#include "model/upper_bound.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "numeric/statistics.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

/// The upper end of a 90% interval holds with this probability.
constexpr double confidence_of_high_w = 0.95;
/// With this many, Student's t is the normal distribution.
constexpr double normal_degrees_of_freedom = 1e9;

}  // namespace

void check_confidence(double confidence) {
  if (confidence >= 0.5 && confidence < 1) return;
  throw UsageError(
      fmt::format("the confidence is {}, but it must be at least 0.5 and under 1", confidence),
      "It is a probability, so write 99% as 0.99");
}

std::vector<double> upper_bounds(const Predictions& predictions, double confidence) {
  check_confidence(confidence);
  if (confidence == confidence_of_high_w) return predictions.high_w;
  const double z = student_t_quantile(confidence, normal_degrees_of_freedom);
  std::vector<double> bounds = predictions.watts;
  for (std::size_t row = 0; row < bounds.size(); ++row) {
    if (is_missing(bounds[row])) continue;
    const double margin = std::log(predictions.high_w[row] / bounds[row]);
    const double sd = std::hypot(predictions.systematic_sd[row], predictions.noise_sd[row]);
    // A power limit may have cut `high_w` short. That leaves the lower quantiles where they were.
    bounds[row] *= std::exp(z < z_90 ? std::min(z * sd, margin) : margin * z / z_90);
  }
  return bounds;
}

}  // namespace wattbridge
