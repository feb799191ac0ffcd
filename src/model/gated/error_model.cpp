#include "model/gated/error_model.hpp"

#include <algorithm>
#include <cmath>

#include "model/model_json.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::gated {
namespace {

constexpr double narrowest_margin = 0.01;
constexpr double widest_margin = 3;
// Neither trees nor a small head extrapolate, and held-out labels say little about such rows.
constexpr double out_of_range_widening = 1.25;
// About how far log(watts) moves when one counter goes from 0 to its peak.
constexpr double sd_per_peak_beyond_range = 0.5;

double share_between_groups(std::span<const double> errors, const Groups& groups) {
  std::vector<double> sums(groups.count, 0);
  std::vector<double> sizes(groups.count, 0);
  double total = 0;
  for (std::size_t row = 0; row < errors.size(); ++row) {
    sums[groups.of_row[row]] += errors[row];
    sizes[groups.of_row[row]] += 1;
    total += errors[row] * errors[row];
  }
  double between = 0;
  for (std::size_t g = 0; g < groups.count; ++g) between += sums[g] * sums[g] / sizes[g];
  return total > 0 ? std::min(1.0, between / total) : 1;
}

/// A row's interval, which is the same for every row with no flag.
struct Spread {
  double factor;
  double systematic_sd;
  double noise_sd;
};

Spread spread_of(const ErrorModel& model, double added_variance, double widening) {
  const double sd = model.margin / z_90;
  const double noise_variance = (1 - model.systematic_share) * sd * sd;
  const double variance = widening * widening * sd * sd + added_variance;
  return {.factor = std::exp(std::min(widest_margin, z_90 * std::sqrt(variance))),
          .systematic_sd = std::sqrt(std::max(0.0, variance - noise_variance)),
          .noise_sd = std::sqrt(noise_variance)};
}

double extrapolation_variance(std::span<const ModelInput> seen, InputColumns inputs,
                              std::size_t row) {
  double farthest = 0;  // Counters rise together, so their distances are not added.
  for (std::size_t k = 0; k < seen.size(); ++k) {
    if (inputs[k].empty() || is_missing(inputs[k][row])) continue;
    const double value = inputs[k][row];
    const double beyond = std::max(seen[k].min - value, value - seen[k].max);
    farthest = std::max(farthest, beyond / seen[k].peak);
  }
  const double sd = sd_per_peak_beyond_range * std::min(farthest, 1.0);
  return sd * sd;
}

}  // namespace

double prediction_floor_w(const TrainingSet& set) {
  return std::min(0.5 * std::ranges::min(set.watts()), 0.1 * set.gpu.tdp_w);
}

ErrorModel ErrorModel::from_held_out(const TrainingSet& set, std::span<double> held_out) {
  const auto watts = set.watts();
  const double floor_w = prediction_floor_w(set);
  std::vector<double> errors;
  std::vector<double> sizes;
  for (std::size_t row = 0; row < watts.size(); ++row) {
    held_out[row] = std::max(held_out[row], floor_w);
    errors.push_back(std::log(watts[row] / held_out[row]));
    sizes.push_back(std::abs(errors.back()));
  }
  // The rows of a group err together, so the groups are the sample that the quantile rests on.
  const double freedom = std::max(1.0, static_cast<double>(set.groups.count) - 1);
  const double margin = quantile(sizes, 0.9) * student_t_quantile(0.95, freedom) / z_90;
  return {.margin = std::clamp(margin, narrowest_margin, widest_margin),
          .systematic_share = share_between_groups(errors, set.groups),
          .missing_sd = std::vector<double>(set.inputs.size(), 0)};
}

ErrorModel ErrorModel::from_json(const JsonField& field, std::size_t input_count) {
  return {.margin = field["margin"].number(0, widest_margin),
          .systematic_share = field["systematic_share"].number(0, 1),
          .missing_sd = stored_numbers(field["missing_sd"], input_count)};
}

Json ErrorModel::to_json() const {
  return Json::object()
      .set("margin", margin)
      .set("systematic_share", systematic_share)
      .set("missing_sd", missing_sd);
}

void ErrorModel::apply(std::span<const ModelInput> seen, InputColumns inputs,
                       const PredictionBuffers& out) const {
  // Neighbouring rows mostly lack the same inputs, so the last spread is kept.
  std::pair<double, double> last_cause = {0, 1};
  Spread spread = spread_of(*this, 0, 1);
  for (std::size_t row = 0; row < out.watts.size(); ++row) {
    std::pair<double, double> cause = {0, 1};
    if ((out.flags[row] & flag::out_of_range) != 0) {
      cause = {extrapolation_variance(seen, inputs, row), out_of_range_widening};
    }
    if ((out.flags[row] & flag::missing_counter) != 0) {
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const bool absent = inputs[k].empty() || is_missing(inputs[k][row]);
        if (absent) cause.first += missing_sd[k] * missing_sd[k];
      }
    }
    if (cause != last_cause) spread = spread_of(*this, cause.first, cause.second);
    last_cause = cause;
    out.low_w[row] = out.watts[row] / spread.factor;
    out.high_w[row] = out.watts[row] * spread.factor;
    out.systematic_sd[row] = spread.systematic_sd;
    out.noise_sd[row] = spread.noise_sd;
  }
}

}  // namespace wattbridge::gated
