#include "numeric/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {
namespace {

std::vector<double> present(std::span<const double> values) {
  std::vector<double> kept(values.begin(), values.end());
  std::erase_if(kept, is_missing);
  return kept;
}

}  // namespace

double mean(std::span<const double> values) {
  const auto kept = present(values);
  if (kept.empty()) return missing;
  return std::accumulate(kept.begin(), kept.end(), 0.0) / static_cast<double>(kept.size());
}

double standard_deviation(std::span<const double> values) {
  const auto kept = present(values);
  if (kept.size() < 2) return missing;
  const double centre = mean(kept);
  double squares = 0;
  for (const double value : kept) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(kept.size() - 1));
}

double root_mean_square(std::span<const double> values) {
  auto squares = present(values);
  for (double& value : squares) value *= value;
  return std::sqrt(mean(squares));
}

double quantile(std::span<const double> values, double level) {
  auto kept = present(values);
  if (kept.empty()) return missing;
  const double position = std::clamp(level, 0.0, 1.0) * static_cast<double>(kept.size() - 1);
  const auto lower = kept.begin() + static_cast<std::ptrdiff_t>(position);
  std::nth_element(kept.begin(), lower, kept.end());
  if (lower + 1 == kept.end()) return *lower;
  const double upper = *std::min_element(lower + 1, kept.end());
  return *lower + (position - std::floor(position)) * (upper - *lower);
}

}  // namespace wattbridge
