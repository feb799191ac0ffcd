#include "fit/head_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "numeric/folds.hpp"
#include "numeric/linear_algebra.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge {
namespace {

/// What a cell's error is put down to: the board as a whole, the board at one level of power, the
/// board's answer to one input, the cell's own work, and the model's noise from row to row.
enum Cause : std::size_t { board, level, slope, work, noise, cause_count };
/// A variance of log(watts) for each, or for `noise` a factor on the model's own.
using Variances = std::array<double, cause_count>;

constexpr Variances usual_variances = {square(Head::usual_spread), square(0.015), square(0.02),
                                       square(0.015), 1};
/// What is believed beforehand counts as this many observations. One board's variances start from
/// the fleet's, so that a board that is far off is not pulled back to the others.
constexpr double usual_weight = 2;
constexpr double fleet_weight = 4;
constexpr std::size_t passes = 8;
constexpr std::size_t most_boards_to_learn_from = 256;
constexpr std::size_t level_count = Head::levels.size();
constexpr double largest_coefficient = 2;

/// The regression has a coefficient for each of a cell's features, and a last that all levels but
/// the top one share.
Vector regressors(std::span<const double> features) {
  Vector x(features.begin(), features.end());
  x.push_back(1 - features[level_count - 1]);
  return x;
}

Cause cause_of(std::size_t k, std::size_t size) {
  if (k + 1 == size || k + 1 == level_count) return board;
  return k < level_count ? level : slope;
}

double cell_variance(const Cell& cell, const Variances& variances) {
  return variances[work] + variances[noise] * cell.mean_noise() + cell.known_variance;
}

struct Posterior {
  Vector mean;
  Matrix covariance;

  double variance_at(const Vector& x) const { return dot(x, product(covariance, x)); }
};

Posterior regress(const BoardEvidence& evidence, const Variances& variances) {
  const std::size_t size = evidence.cells.front().features.size() + 1;
  Matrix precision(size, size);
  for (std::size_t k = 0; k < size; ++k) precision(k, k) = 1 / variances[cause_of(k, size)];
  Vector pull(size);
  for (const Cell& cell : evidence.cells) {
    const Vector x = regressors(cell.features);
    const double weight = 1 / cell_variance(cell, variances);
    add_outer(precision, weight, x);
    add_scaled(weight * cell.log_ratio(), x, pull);
  }
  Matrix covariance = inverse(precision);
  return {product(covariance, pull), std::move(covariance)};
}

/// MacKay's update: each variance is the sum of the squared effects over how many of those the
/// labels determine.
struct VarianceSums {
  Variances squares{};
  Variances counts{};

  void add(const BoardEvidence& evidence, const Variances& variances) {
    const Posterior posterior = regress(evidence, variances);
    for (std::size_t k = 0; k < posterior.mean.size(); ++k) {
      const Cause cause = cause_of(k, posterior.mean.size());
      squares[cause] += square(posterior.mean[k]);
      counts[cause] += 1 - posterior.covariance(k, k) / variances[cause];
    }
    for (const Cell& cell : evidence.cells) {
      const Vector x = regressors(cell.features);
      const double variance = cell_variance(cell, variances);
      const double surprise = square(cell.log_ratio() - dot(x, posterior.mean)) / variance;
      const double freedom = 1 - posterior.variance_at(x) / variance;
      const double own = variances[work] / variance;
      const double noisy = variances[noise] * cell.mean_noise() / variance;
      for (const auto& [cause, share] : {std::pair{work, own}, {noise, noisy}}) {
        squares[cause] += share * surprise * variances[cause];
        counts[cause] += share * freedom;
      }
    }
  }
};

Variances learn_variances(std::span<const BoardEvidence> boards, const Variances& prior,
                          double weight) {
  Variances variances = prior;
  const std::vector<std::size_t> chosen = some_of(boards.size(), most_boards_to_learn_from);
  for (std::size_t pass = 0; pass < passes; ++pass) {
    VarianceSums sums;
    for (const std::size_t k : chosen) sums.add(boards[k], variances);
    for (std::size_t k = 0; k < cause_count; ++k) {
      variances[k] = (weight * prior[k] + sums.squares[k]) / (weight + sums.counts[k]);
    }
  }
  return variances;
}

/// Five decimals are a thousandth of a percent, and keep the file small.
double rounded(double value) { return std::round(value * 1e5) / 1e5; }

double coefficient(double value) {
  return rounded(std::clamp(value, -largest_coefficient, largest_coefficient));
}

/// The features of a row at this level, with the inputs that the board had near it.
Vector features_at(std::size_t at_level, const BoardEvidence& evidence) {
  Vector features(evidence.cells.front().features.size());
  double total = 0;
  for (const Cell& cell : evidence.cells) {
    const double weight = static_cast<double>(cell.rows) * (cell.features[at_level] + 1e-6);
    add_scaled(weight, cell.features, features);
    total += weight;
  }
  for (std::size_t k = 0; k < features.size(); ++k) {
    features[k] = k < level_count ? static_cast<double>(k == at_level) : features[k] / total;
  }
  return features;
}

Head head_from(const Posterior& posterior, const BoardEvidence& evidence) {
  Head head{.board = evidence.board, .ceiling_w = rounded(evidence.ceiling_w)};
  double measured_w = 0;
  double predicted_w = 0;
  for (const Cell& cell : evidence.cells) {
    head.labels += cell.rows;
    measured_w += cell.measured_w;
    predicted_w += cell.predicted_w;
  }
  head.excess = rounded(measured_w / predicted_w - 1);
  for (std::size_t k = 0; k < level_count; ++k) {
    const Vector x = regressors(features_at(k, evidence));
    head.log_gains[k] = coefficient(posterior.mean[k] + x.back() * posterior.mean.back());
    head.sds[k] = coefficient(std::sqrt(posterior.variance_at(x)));
  }
  for (std::size_t k = level_count; k + 1 < posterior.mean.size(); ++k) {
    head.slopes.push_back(coefficient(posterior.mean[k]));
  }
  return head;
}

/// The expected square of the board's true correction, over its labels.
double mean_square(const Posterior& posterior, const BoardEvidence& evidence) {
  double sum = 0;
  double rows = 0;
  for (const Cell& cell : evidence.cells) {
    const Vector x = regressors(cell.features);
    const auto weight = static_cast<double>(cell.rows);
    sum += weight * (square(dot(x, posterior.mean)) + posterior.variance_at(x));
    rows += weight;
  }
  return sum / rows;
}

}  // namespace

std::vector<Head> fit_heads(std::span<const BoardEvidence> boards) {
  const Variances fleet = learn_variances(boards, usual_variances, usual_weight);
  std::vector<Head> heads;
  heads.reserve(boards.size());
  double squares = usual_weight * usual_variances[board];
  for (const BoardEvidence& evidence : boards) {
    const Posterior posterior =
        regress(evidence, learn_variances({&evidence, 1}, fleet, fleet_weight));
    heads.push_back(head_from(posterior, evidence));
    squares += mean_square(posterior, evidence);
  }
  // The part's model is the mean of these boards, so it is nearer to them than to another.
  const auto count = static_cast<double>(boards.size());
  const double spread = std::sqrt(squares / (usual_weight + count - 1) * (1 + 1 / count));
  for (Head& head : heads) head.spread = rounded(spread);
  return heads;
}

}  // namespace wattbridge
