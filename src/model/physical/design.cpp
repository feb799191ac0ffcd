#include "model/physical/design.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/groups.hpp"
#include "model/physical/cells.hpp"
#include "model/physical/imputer.hpp"
#include "numeric/folds.hpp"
#include "numeric/statistics.hpp"

namespace wattbridge::physical {
namespace {

constexpr std::size_t most_cells = 600;
/// A cell of n rows matters as n to this power, so that a long idle spell does not decide it all.
constexpr double crowd_exponent = 0.5;

struct Pool {
  Matrix x;
  std::vector<bool> guessed;
};

Pool complete_pool(const PhysicalEstimator& estimator, const Samples& rows) {
  const std::vector<Input>& inputs = estimator.equation().inputs();
  Pool pool = {normalised_inputs(inputs, rows), std::vector<bool>(rows.size())};
  Imputer imputer(inputs, estimator.fitted().input_distribution);
  for (std::size_t i = 0; i < rows.size(); ++i) pool.guessed[i] = imputer.fill_row(pool.x, i);
  return pool;
}

/// Orders a cell so that its best stand-in is last: eligible, complete, and near its middle.
void rank_members(Cell& cell, const Pool& pool, const std::vector<bool>& eligible) {
  std::vector<std::pair<double, std::size_t>> ranked;
  ranked.reserve(cell.size());
  for (const std::size_t row : cell) {
    ranked.emplace_back((eligible[row] ? 0 : 1e8) + (pool.guessed[row] ? 1e4 : 0), row);
  }
  for (std::size_t k = 0; k < pool.x.columns(); ++k) {
    const double middle = mean(take(pool.x.column(k), cell));
    for (auto& [badness, row] : ranked) badness += std::pow(pool.x(row, k) - middle, 2);
  }
  std::ranges::sort(ranked, std::greater());
  std::ranges::transform(ranked, cell.begin(), [](const auto& entry) { return entry.second; });
}

/// The covariance between cells, as labels are imagined one by one.
class Uncertainty {
 public:
  Uncertainty(Matrix covariance, Vector weights, double noise)
      : covariance_(std::move(covariance)), weights_(std::move(weights)), noise_(noise) {}

  /// How much a label in this cell would lower the weighted variance.
  double gain(std::size_t cell) const {
    const auto column = covariance_.column(cell);
    double sum = 0;
    for (std::size_t i = 0; i < column.size(); ++i) sum += weights_[i] * column[i] * column[i];
    return sum / label_variance(cell);
  }

  void measure(std::size_t cell) {
    const Vector column(covariance_.column(cell).begin(), covariance_.column(cell).end());
    add_outer(covariance_, -1 / label_variance(cell), column);
  }

  double typical_sd() const {
    double sum = 0;
    for (std::size_t i = 0; i < weights_.size(); ++i) sum += weights_[i] * covariance_(i, i);
    return std::sqrt(std::max(sum, 0.0) / std::accumulate(weights_.begin(), weights_.end(), 0.0));
  }

 private:
  double label_variance(std::size_t cell) const {
    return std::max(covariance_(cell, cell), 0.0) + noise_;
  }

  Matrix covariance_;
  Vector weights_;
  double noise_;
};

Uncertainty uncertainty_of(const PhysicalEstimator& estimator, const Pool& pool,
                           const Groups& groups, std::span<const Cell> cells) {
  std::vector<std::size_t> stand_ins;
  Vector weights;
  for (const Cell& cell : cells) {
    stand_ins.push_back(cell.back());
    weights.push_back(std::pow(static_cast<double>(cell.size()), crowd_exponent));
  }
  const Fitted& fitted = estimator.fitted();
  return {estimator.covariance(pool.x.select_rows(stand_ins), take(groups.of_row, stand_ins)),
          std::move(weights), fitted.posterior.variances.noise + mean(fitted.scatter.variances)};
}

/// How much of the work resembles each cell. The model is least right about a far corner, so a
/// label there teaches less about the rest than the covariance says.
Vector typicality(const Equation& equation, const Pool& pool, std::span<const Cell> cells) {
  std::vector<std::vector<float>> places(cells.size());
  for (std::size_t c = 0; c < cells.size(); ++c) {
    for (std::size_t k = 0; k < pool.x.columns(); ++k) {
      places[c].push_back(coordinate(equation.inputs()[k].kind, pool.x(cells[c].back(), k)));
    }
  }
  Vector result(cells.size());
  for (std::size_t j = 0; j < cells.size(); ++j) {
    const double weight = std::pow(static_cast<double>(cells[j].size()), crowd_exponent);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      result[i] += weight * similarity(places[i], places[j]);
    }
  }
  return result;
}

}  // namespace

std::vector<Choice> choose_rows(const PhysicalEstimator& estimator, const Samples& rows,
                                const std::vector<bool>& eligible, std::size_t count) {
  const Pool pool = complete_pool(estimator, rows);
  const Groups groups = group_rows(rows);
  std::vector<Cell> cells =
      gather_cells(estimator.equation().inputs(), pool.x, groups.of_row, most_cells);
  for (Cell& cell : cells) rank_members(cell, pool, eligible);
  Uncertainty uncertainty = uncertainty_of(estimator, pool, groups, cells);
  const Vector typical = typicality(estimator.equation(), pool, cells);

  std::vector<Choice> choices;
  while (choices.size() < count) {
    std::size_t best = 0;
    double best_gain = -1;
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (cells[c].empty() || !eligible[cells[c].back()]) continue;
      const double gain = std::sqrt(typical[c]) * uncertainty.gain(c);
      if (gain <= best_gain) continue;
      best = c;
      best_gain = gain;
    }
    uncertainty.measure(best);
    choices.push_back({cells[best].back(), uncertainty.typical_sd()});
    cells[best].pop_back();
  }
  return choices;
}

}  // namespace wattbridge::physical
