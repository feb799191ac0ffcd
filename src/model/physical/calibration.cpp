#include "model/physical/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "numeric/folds.hpp"
#include "numeric/statistics.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::physical {
namespace {

/// Before any group is held out, errors are taken to be this many times the posterior's, with the
/// weight of a few groups: new workloads differ in ways that the labelled ones cannot show.
constexpr double prior_scale = 1.3;
constexpr double prior_groups = 4;
constexpr double most_sds = 4;
/// The mean absolute value of a standard normal.
constexpr double mean_absolute_normal = 0.7979;
/// Errors have heavier tails than a normal with the same mean size.
constexpr double interval_margin = 1.07;

/// A row counts for nothing at the first squared error scale, and in full from the second.
constexpr double quiet_scale = 0.2;
constexpr double busy_scale = 0.5;
/// Rows whose activities lie within about this distance are one kind of work.
constexpr double kind_radius = 0.25;

/// Scatter is measured apart for predictions that differ by this ratio, given enough of them.
constexpr double level_ratio = 1.5;
constexpr std::size_t fewest_in_level = 20;
/// A level with under this share of the rows was only passed through, and its scatter is that of
/// timing. Steady work there is unknown, but no more so than work at distant counters.
constexpr double passing_share = 0.01;
constexpr double most_passing_sd = 0.16;

std::map<std::size_t, std::vector<std::size_t>> members(std::span<const Observation> observations) {
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    if (!observations[i].anchor_weight) groups[observations[i].group].push_back(i);
  }
  return groups;
}

/// From 0 to 1: how much each observation says of what work costs.
Vector busyness(std::span<const Observation> observations, const Inference& inference) {
  Vector result(observations.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (observations[i].is_lower_bound || observations[i].anchor_weight) continue;
    const double squared = inference.error_scales[i] * inference.error_scales[i];
    result[i] = std::clamp((squared - quiet_scale) / (busy_scale - quiet_scale), 0.01, 1.0);
  }
  return result;
}

/// The effective number of places: one over the chance that two rows are alike.
double diversity(const Equation& equation, std::span<const Observation> observations,
                 const Vector& busy) {
  double total = 0;
  double alike = 0;
  for (std::size_t j = 0; j < observations.size(); ++j) {
    total += busy[j] * observations[j].rows;
    for (std::size_t i = 0; i < observations.size(); ++i) {
      double squared = 0;
      for (std::size_t k = 0; k < equation.inputs().size(); ++k) {
        const double gap = observations[i].point.place[k] - observations[j].point.place[k];
        if (equation.inputs()[k].is_activity()) squared += gap * gap;
      }
      alike += busy[i] * observations[i].rows * busy[j] * observations[j].rows *
               std::exp(-squared / (kind_radius * kind_radius));
    }
  }
  return alike > 0 ? total * total / alike : 0;
}

/// That of a normal whose 90% range holds the errors' on both sides. A few wild ones cannot move
/// it.
double covering_variance(const Vector& errors) {
  return std::pow(std::max(-quantile(errors, 0.05), quantile(errors, 0.95)) / z_90, 2);
}

}  // namespace

HeldOut hold_out_groups(std::span<const Observation> observations, const Inference& inference) {
  HeldOut result = {Vector(observations.size()), Vector(observations.size())};
  for (const auto& [group, rows] : members(observations)) {
    const Matrix covariance = inverse(principal_block(inference.precision, rows));
    const Vector errors = product(covariance, take(inference.weights, rows));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const double variance = covariance(i, i) - inference.outlier_variance[rows[i]];
      result.errors[rows[i]] = errors[i];
      result.sds[rows[i]] = std::sqrt(std::max(variance, inference.variances.noise));
    }
  }
  return result;
}

double count_kinds(const Equation& equation, std::span<const Observation> observations,
                   const Inference& inference, const Groups& groups) {
  const Vector busy = busyness(observations, inference);
  double busy_groups = 0;
  for (const auto& [group, rows] : members(observations)) {
    busy_groups += std::ranges::max(take(busy, rows));
  }
  if (groups.kind == column::workload) return busy_groups;
  const double places = std::min(diversity(equation, observations, busy), busy_groups);
  // Runs may repeat one program, so they count for less than names do.
  return groups.kind == column::run ? std::max(places, std::sqrt(busy_groups)) : places;
}

double fit_interval_scale(std::span<const Observation> observations, const Inference& inference,
                          const HeldOut& held_out, double kinds, const Fitted* earlier) {
  // Each group counts once, since its rows err together.
  const Vector busy = busyness(observations, inference);
  double sum = 0;
  double weight = 0;
  for (const auto& [group, rows] : members(observations)) {
    const Vector own = take(busy, rows);
    const double total = mean(own) * static_cast<double>(rows.size());
    if (total == 0) continue;
    for (const std::size_t i : rows) {
      const double sds = std::min(std::abs(held_out.errors[i]) / held_out.sds[i], most_sds);
      sum += std::ranges::max(own) * busy[i] / total * sds;
    }
    weight += std::ranges::max(own);
  }
  const double seen = weight > 0 ? interval_margin * sum / weight / mean_absolute_normal : 0;
  const double expected =
      earlier != nullptr ? earlier->interval_scale : interval_margin * prior_scale;
  const double before = prior_groups + (earlier != nullptr ? earlier->kinds : 0);
  return (before * expected + kinds * seen) / (before + kinds);
}

Scatter fit_scatter(std::span<const double> watts, std::span<const double> predicted,
                    double explained, double least) {
  std::map<double, std::vector<std::size_t>> levels;
  Vector errors(watts.size());
  for (std::size_t i = 0; i < watts.size(); ++i) {
    errors[i] = std::log(watts[i] / predicted[i]);
    levels[std::floor(std::log(predicted[i]) / std::log(level_ratio))].push_back(i);
  }
  Scatter scatter = {{}, {}};
  std::vector<std::size_t> rows;
  std::size_t left = watts.size();
  for (const auto& [level, members] : levels) {
    rows.insert(rows.end(), members.begin(), members.end());
    left -= members.size();
    if (rows.size() < fewest_in_level || (left > 0 && left < fewest_in_level)) continue;
    double wanted = covering_variance(take(errors, rows)) - explained;
    if (static_cast<double>(rows.size()) < passing_share * static_cast<double>(watts.size())) {
      wanted = std::min(wanted, most_passing_sd * most_passing_sd);
    }
    scatter.watts.push_back(mean(take(predicted, rows)));
    scatter.variances.push_back(std::clamp(wanted, least, 100.0));
    rows.clear();
  }
  return scatter.watts.empty() ? Scatter{{1}, {least}} : scatter;
}

}  // namespace wattbridge::physical
