#include "model/physical/tree_blend.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "model/gated/boosting.hpp"
#include "numeric/folds.hpp"

namespace wattbridge::physical {
namespace {

constexpr std::size_t fewest_labels_for_trees = 80;
constexpr std::size_t fewest_groups = 3;
constexpr std::size_t most_tree_rows = 20'000;
constexpr std::size_t fold_count = 5;
/// Under this relative error there is too little to gain.
constexpr double least_error_for_trees = 0.03;
/// The share of the squared error that trees must remove, to be worth their steps and their cost.
constexpr double least_gain = 0.15;

/// Small steps pay only where there are many rows.
gated::TreeEnsemble boost(const Matrix& x, std::span<const double> watts,
                          std::span<const std::size_t> rows) {
  const double rounds = std::clamp(3 * std::sqrt(static_cast<double>(rows.size())), 40.0, 200.0);
  return gated::boost(x.select_rows(rows), take(watts, rows), static_cast<std::size_t>(rounds), 0,
                      std::min(0.25, 15 / rounds));
}

/// Squared errors over the watts: between an error in energy and a relative one.
double loss(std::span<const double> watts, std::span<const double> predicted,
            std::span<const std::size_t> rows) {
  double sum = 0;
  double total = 0;
  for (const std::size_t i : rows) {
    sum += std::pow(predicted[i] - watts[i], 2) / ((watts[i] + predicted[i]) / 2);
    total += watts[i];
  }
  return sum / total;
}

/// Logs often have work at one clock and idle time at another, so a clock's range says little.
TreeBlend with_box_around(const std::vector<Input>& inputs, const Matrix& x) {
  TreeBlend blend;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const auto [least, most] = std::ranges::minmax(x.column(k));
    const bool is_clock =
        inputs[k].kind == InputKind::core_clock || inputs[k].kind == InputKind::memory_clock;
    blend.least.push_back(is_clock ? most : least);
    blend.most.push_back(most);
  }
  return blend;
}

std::vector<double> divided(std::span<const double> values, std::span<const double> factors) {
  std::vector<double> result(values.size());
  std::ranges::transform(values, factors, result.begin(), std::divides());
  return result;
}

}  // namespace

std::vector<double> TreeBlend::carrying_factors(FittedEquation smooth, const Matrix& x) const {
  std::vector<double> factors(x.rows(), 1.0);
  std::vector<double> row(x.columns());
  std::vector<double> nearest(x.columns());
  std::vector<double> unused(smooth.coefficients.size());
  const auto log_watts = [&](std::span<const double> at) {
    return smooth.equation.evaluate(smooth.coefficients, at, unused).log_watts;
  };
  for (std::size_t i = 0; i < x.rows(); ++i) {
    for (std::size_t k = 0; k < x.columns(); ++k) {
      row[k] = x(i, k);
      nearest[k] = std::min(std::max(row[k], least[k]), most[k]);
    }
    if (row != nearest) factors[i] = std::exp(log_watts(row) - log_watts(nearest));
  }
  return factors;
}

void TreeBlend::apply(FittedEquation smooth, const Matrix& x, std::span<double> watts) const {
  const std::vector<double> stepped = trees->predict(x);
  const std::vector<double> factors = carrying_factors(smooth, x);
  for (std::size_t i = 0; i < watts.size(); ++i) {
    const double inside = std::clamp(watts[i] / factors[i], low_w, high_w);
    watts[i] *= 1 + weight * (std::max(scale * stepped[i] / inside, 0.05) - 1);
  }
}

std::optional<TreeBlend> fit_tree_blend(FittedEquation smooth, const Matrix& x,
                                        std::span<const double> watts, const Groups& groups,
                                        std::span<const double> fitted_w,
                                        std::span<double> held_out_w) {
  if (watts.size() < fewest_labels_for_trees || groups.count < fewest_groups) return {};
  const std::vector<std::size_t> rows = some_of(watts.size(), most_tree_rows);
  const double alone = loss(watts, held_out_w, rows);
  if (alone < least_error_for_trees * least_error) return {};

  TreeBlend blend = with_box_around(smooth.equation.inputs(), x);
  const std::vector<double> factors = blend.carrying_factors(smooth, x);
  const std::vector<double> in_box_w = divided(watts, factors);
  std::vector<double> stepped(held_out_w.begin(), held_out_w.end());
  for (const Fold& fold : grouped_folds(groups.of_row, fold_count, 0)) {
    const auto train = take(fold.train, some_of(fold.train.size(), most_tree_rows));
    const auto predicted = boost(x, in_box_w, train).predict(x.select_rows(fold.test));
    for (std::size_t i = 0; i < predicted.size(); ++i) {
      const std::size_t row = fold.test[i];
      stepped[row] = std::max(factors[row] * predicted[i], 0.05 * held_out_w[row]);
    }
  }
  const auto blended = [&](double weight) {
    std::vector<double> result(stepped.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] = std::lerp(held_out_w[i], stepped[i], weight);
    }
    return result;
  };
  const auto loss_at = [&](double weight) { return loss(watts, blended(weight), rows); };
  const double weight = std::ranges::min({0.25, 0.5, 0.75, 1.0}, {}, loss_at);
  if (loss_at(weight) > (1 - least_gain) * alone) return {};
  std::ranges::copy(blended(weight), held_out_w.begin());
  const auto [low_w, high_w] = std::ranges::minmax(divided(fitted_w, factors));
  blend.trees = std::make_shared<gated::TreeEnsemble>(boost(x, in_box_w, rows));
  blend.weight = weight;
  blend.low_w = low_w;
  blend.high_w = high_w;
  return blend;
}

}  // namespace wattbridge::physical
