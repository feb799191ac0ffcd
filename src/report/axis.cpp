#include "report/axis.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace wattbridge::report {
namespace {

constexpr double most_steps = 5;

double round_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / most_steps)));
  for (const double multiple : {1.0, 2.0, 2.5, 5.0}) {
    if (range / (multiple * power) <= most_steps) return multiple * power;
  }
  return 10 * power;
}

}  // namespace

Axis Axis::covering(double low, double high) {
  if (!std::isfinite(low)) low = 0;
  if (!std::isfinite(high) || high - low < 1e-6 * std::max(1.0, std::abs(low))) {
    high = low + std::max(1.0, 0.1 * std::abs(low));
  }
  const double step = round_step(high - low);
  const double first = std::floor(low / step);
  const auto steps = static_cast<int>(std::ceil(high / step) - first);
  Axis axis{.low = first * step, .high = (first + steps) * step};
  for (int i = 0; i <= steps; ++i) axis.ticks.push_back((first + i) * step);
  return axis;
}

Axis Axis::at(std::vector<double> values) {
  constexpr double margin = 1.1;
  const auto [low, high] = std::ranges::minmax(values);
  return {low / margin, high * margin, std::move(values), true};
}

double Axis::percent(double value) const {
  value = std::clamp(value, low, high);
  return 100 * (logarithmic ? std::log(value / low) / std::log(high / low)
                            : (value - low) / (high - low));
}

}  // namespace wattbridge::report
