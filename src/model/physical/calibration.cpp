#include "model/physical/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "numeric/folds.hpp"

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
constexpr double margin = 1.12;

std::map<std::size_t, std::vector<std::size_t>> members(std::span<const Observation> observations) {
  std::map<std::size_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < observations.size(); ++i) groups[observations[i].group].push_back(i);
  return groups;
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

double fit_interval_scale(std::span<const Observation> observations, const HeldOut& held_out) {
  // Each group counts once, since its rows err together.
  double sum = prior_groups * prior_scale;
  double groups = prior_groups;
  for (const auto& [group, rows] : members(observations)) {
    for (const std::size_t i : rows) {
      const double sds = std::min(std::abs(held_out.errors[i]) / held_out.sds[i], most_sds);
      sum += sds / mean_absolute_normal / static_cast<double>(rows.size());
    }
    groups += 1;
  }
  return margin * sum / groups;
}

}  // namespace wattbridge::physical
