#include "model/physical/equation.hpp"

#include <algorithm>
#include <cmath>

namespace wattbridge::physical {
namespace {

// Stored models depend on these, and on the knots.
constexpr double awake_midpoint = 0.05;
constexpr double saturation_midpoint = 0.1;
constexpr double idle_error_scale = 0.1;
constexpr double typical_dynamic_share = 0.5;

using Segments = std::array<double, voltage_knots.size()>;

/// How far `clock` lies along each segment of the curve, counted from the top clock, where V is 1.
Segments segments_at(double clock) {
  Segments along{};
  const std::size_t last = along.size() - 1;
  for (std::size_t k = 0; k < last; ++k) {
    along[k] = std::clamp(clock, voltage_knots[k], voltage_knots[k + 1]) - voltage_knots[k + 1];
  }
  along[last] = std::max(clock, voltage_knots[last]) - 1;
  return along;
}

double activity(const Term& term, std::span<const double> x, double awake) {
  if (term.shape == Shape::constant) return 1;
  if (term.shape == Shape::awake) return awake;
  const double value = x[term.input];
  if (term.shape == Shape::linear) return value;
  return value * (1 + saturation_midpoint) / (value + saturation_midpoint);
}

double twelfth_power(double value) {
  const double cube = value * value * value;
  return (cube * cube) * (cube * cube);
}

}  // namespace

Equation::Equation(std::vector<Input> inputs, std::vector<Term> terms)
    : inputs_(std::move(inputs)), terms_(std::move(terms)) {
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    if (inputs_[k].kind == InputKind::core_clock) core_clock_ = k;
    if (inputs_[k].kind == InputKind::memory_clock) memory_clock_ = k;
    if (inputs_[k].kind == InputKind::unit) units_.push_back(k);
  }
}

std::vector<std::string> Equation::coefficient_names() const {
  std::vector<std::string> names;
  names.reserve(coefficient_count());
  for (const Term& term : terms_) names.push_back(term.name);
  for (std::size_t k = 0; k < voltage_knots.size(); ++k) {
    names.push_back("voltage:" + std::to_string(k));
  }
  names.emplace_back("limit");
  return names;
}

Level Equation::evaluate(std::span<const double> coefficients, std::span<const double> x,
                         std::span<double> gradient) const {
  const double clock = core_clock_ ? x[*core_clock_] : 1;
  Segments rises = segments_at(clock);
  double log_voltage = 0;
  for (std::size_t k = 0; k < rises.size(); ++k) {
    rises[k] *= coefficients[terms_.size() + k];
    log_voltage += rises[k];
  }
  const double voltage = std::exp(std::min(log_voltage, 5.0));
  const std::array supplies = {1.0, memory_clock_ ? x[*memory_clock_] : 1, voltage,
                               voltage * clock};

  double work = 0;
  for (const std::size_t unit : units_) work += x[unit];
  const double awake = work / (work + awake_midpoint);

  double demand = 0;
  double on_voltage = 0;
  double dynamic = 0;
  for (std::size_t k = 0; k < terms_.size(); ++k) {
    const Term& term = terms_[k];
    const double watts = coefficients[k] * supplies[static_cast<std::size_t>(term.supply)] *
                         activity(term, x, awake);
    gradient[k] = watts;
    demand += watts;
    if (term.supply >= Supply::voltage) on_voltage += watts;
    if (term.part != Part::idle) dynamic += watts;
  }

  // The 12-norm soft minimum of demand and limit. `free` falls from 1 to 0 as the limit takes hold.
  const double limit = coefficients[limit_index()];
  const double load = twelfth_power(demand / limit);
  const double free = 1 / (1 + load);
  const double per_watt = free / demand;
  for (std::size_t k = 0; k < terms_.size(); ++k) gradient[k] *= per_watt;
  for (std::size_t k = 0; k < rises.size(); ++k) {
    gradient[terms_.size() + k] = on_voltage * per_watt * rises[k];
  }
  gradient[limit_index()] = 1 - free;
  return {.log_watts = std::log(twelfth_power(demand) * free) / 12,
          .error_scale = std::sqrt((dynamic * per_watt + idle_error_scale) /
                                   (typical_dynamic_share + idle_error_scale))};
}

}  // namespace wattbridge::physical
