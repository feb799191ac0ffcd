#include "model/physical/base_blend.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge::physical {
namespace {

/// The labels of a program err together, so they count as the root of their number, up to this.
constexpr double most_labels_in_group = 4;
/// Independent labels: one each for the scale and the weight, and two to judge them by.
constexpr double fewest_labels = 4;
/// How much more probable the base must make the labels, to be taken at all.
constexpr double least_evidence = 10;
constexpr int weight_steps = 200;
/// No sensor reads better than this, so a smaller error is no further evidence.
constexpr double least_error = 0.01;
/// Errors have heavier tails than a normal with the same variance.
constexpr double margin = 1.1;

bool is_usable(double base_w) { return base_w > 0 && std::isfinite(base_w); }

/// The errors in log(watts) of the model and of the scaled base, on the labels that have a base.
struct Errors {
  double labels = 0;  ///< How many independent ones they are worth.
  double log_scale = 0;
  // Mean products.
  double own = 0;
  double base = 0;
  double both = 0;

  /// The base's part of the blend's mean squared error.
  double added(double weight) const { return weight * (weight * base + 2 * (1 - weight) * both); }
  double blended(double weight) const { return square(1 - weight) * own + added(weight); }
};

Errors compare(std::span<const double> base_w, std::span<const double> watts, const Groups& groups,
               std::span<const double> held_out_w) {
  std::vector<std::size_t> rows;
  std::vector<double> sizes(groups.count);
  for (std::size_t i = 0; i < base_w.size(); ++i) {
    if (!is_usable(base_w[i])) continue;
    rows.push_back(i);
    ++sizes[groups.of_row[i]];
  }
  const auto worth = [&](std::size_t i) {
    const double size = sizes[groups.of_row[i]];
    return std::min(std::sqrt(size), most_labels_in_group) / size;
  };
  Errors errors;
  for (const std::size_t i : rows) errors.labels += worth(i);
  for (const std::size_t i : rows) {
    errors.log_scale += worth(i) / errors.labels * std::log(watts[i] / base_w[i]);
  }
  for (const std::size_t i : rows) {
    const double share = worth(i) / errors.labels;
    const double own = std::log(watts[i] / held_out_w[i]);
    const double base = std::log(watts[i] / base_w[i]) - errors.log_scale;
    errors.own += share * own * own;
    errors.base += share * base * base;
    errors.both += share * own * base;
  }
  // The scale was fitted on these labels, and does less well on others.
  errors.base *= (errors.labels + 1) / (errors.labels - 1);
  return errors;
}

/// What the labels say of a weight that could be anything from 0 to 1.
struct Belief {
  double log_evidence = 0;  ///< Against a weight of 0.
  double mean = 0;
  double variance = 0;
};

Belief weigh(const Errors& errors) {
  const auto log_likelihood = [&](double weight) {
    return -(errors.labels - 1) / 2 * std::log(errors.blended(weight) + square(least_error));
  };
  const auto weight_at = [](int step) { return (step + 0.5) / weight_steps; };
  double highest = log_likelihood(0);
  for (int k = 0; k < weight_steps; ++k) highest = std::max(highest, log_likelihood(weight_at(k)));
  double total = 0;
  double sum = 0;
  double squares = 0;
  for (int k = 0; k < weight_steps; ++k) {
    const double likelihood = std::exp(log_likelihood(weight_at(k)) - highest);
    total += likelihood;
    sum += likelihood * weight_at(k);
    squares += likelihood * square(weight_at(k));
  }
  return {.log_evidence = std::log(total / weight_steps) + highest - log_likelihood(0),
          .mean = sum / total,
          .variance = std::max(squares / total - square(sum / total), 0.0)};
}

}  // namespace

void BaseBlend::apply(std::span<const double> base_w, double ceiling_w,
                      const PredictionBuffers& out) const {
  for (std::size_t i = 0; i < out.watts.size(); ++i) {
    if (base_w.empty() || !is_usable(base_w[i])) {
      out.flags[i] |= flag::missing_counter;
      continue;
    }
    const double own = out.watts[i];
    const double gap = std::log(scale / own) + std::log(base_w[i]);
    const double reach = most_gap_sds * std::max(gap_sd, out.systematic_sd[i]);
    const double kept = std::clamp(gap, -reach, reach);
    const double systematic =
        std::min(square((1 - weight) * out.systematic_sd[i]) + variance +
                     weight_variance * kept * kept + (kept == gap ? 0 : square(weight * kept)),
                 most_variance);
    out.systematic_sd[i] = std::sqrt(systematic);
    out.noise_sd[i] *= 1 - weight;
    const double ratio = std::exp(z_90 * std::sqrt(systematic + square(out.noise_sd[i])));
    const double top = std::max(out.high_w[i], ceiling_w);
    out.watts[i] = std::min(own * gain * std::exp(weight * kept), std::max(own, ceiling_w));
    out.low_w[i] = out.watts[i] / ratio;
    out.high_w[i] = std::min(out.watts[i] * ratio, top);
  }
}

std::optional<BaseBlend> fit_base_blend(std::span<const double> base_w,
                                        std::span<const double> watts, const Groups& groups,
                                        std::span<double> held_out_w) {
  const Errors errors = compare(base_w, watts, groups, held_out_w);
  if (errors.labels < fewest_labels) return {};
  const Belief belief = weigh(errors);
  if (!(belief.log_evidence > std::log(least_evidence))) return {};
  const double weight = belief.mean;
  // The variance of the errors is itself estimated from few labels.
  const double widening = square(margin * student_t_quantile(0.95, errors.labels - 2) / z_90);
  const double added = std::max(errors.added(weight), square(weight) * errors.base);
  const BaseBlend blend = {
      .weight = weight,
      .weight_variance = belief.variance,
      .scale = std::exp(errors.log_scale),
      .gap_sd = std::sqrt(std::max(errors.own + errors.base - 2 * errors.both, 0.0)),
      .variance =
          std::min(widening * (added + square(weight * least_error)), BaseBlend::most_variance)};
  for (std::size_t i = 0; i < base_w.size(); ++i) {
    if (!is_usable(base_w[i])) continue;
    held_out_w[i] *= std::pow(blend.scale * base_w[i] / held_out_w[i], weight);
  }
  return blend;
}

void cover_rows(BaseBlend& blend, std::span<const double> watts, std::span<const double> own_w,
                std::span<const double> blended_w) {
  const auto variance_of = [&](std::span<const double> predicted) {
    std::vector<double> sizes(watts.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = std::abs(std::log(watts[i] / predicted[i]));
    }
    return square(quantile(sizes, 0.9) / z_90);
  };
  const double added = variance_of(blended_w) - square(1 - blend.weight) * variance_of(own_w);
  blend.variance = std::clamp(added, blend.variance, BaseBlend::most_variance);
}

}  // namespace wattbridge::physical
