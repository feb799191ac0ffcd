#include "model/physical/imputer.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge::physical {
namespace {

constexpr std::size_t most_rows = 8192;
/// An input that never moved in the samples may still move later.
constexpr double least_sd = 0.08;

}  // namespace

Gaussian input_distribution(const Matrix& x) {
  const std::size_t rows = std::min(x.rows(), most_rows);
  Gaussian result;
  Matrix centred(rows, x.columns());
  for (std::size_t k = 0; k < x.columns(); ++k) {
    const double centre = mean(x.column(k));
    result.mean.push_back(std::isnan(centre) ? 0 : centre);
    for (std::size_t i = 0; i < rows; ++i) {
      const double gap = x(i * x.rows() / rows, k) - centre;
      centred(i, k) = std::isnan(gap) ? 0 : gap / std::sqrt(static_cast<double>(rows));
    }
  }
  result.covariance = cross_product(centred, centred);
  for (std::size_t k = 0; k < x.columns(); ++k) result.covariance(k, k) += least_sd * least_sd;
  return result;
}

void Imputer::condition() {
  if (precision_.rows() == 0) precision_ = inverse(distribution_->covariance);
  covariance_ = inverse(principal_block(precision_, absent_));
  spread_ = cholesky(covariance_);
  conditioned_on_absent_ = absent_;
}

bool Imputer::fill(std::span<double> x) {
  absent_.clear();
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (std::isnan(x[k])) absent_.push_back(k);
  }
  if (absent_.empty()) return false;
  if (absent_ != conditioned_on_absent_) condition();

  const Vector& centre = distribution_->mean;
  moved_.resize(x.size());
  for (std::size_t k = 0; k < x.size(); ++k) moved_[k] = std::isnan(x[k]) ? 0 : x[k] - centre[k];
  for (const std::size_t k : absent_) x[k] = centre[k];
  for (std::size_t j = 0; j < absent_.size(); ++j) {
    const double pull = dot(precision_.column(absent_[j]), moved_);
    for (std::size_t i = 0; i < absent_.size(); ++i) x[absent_[i]] -= covariance_(i, j) * pull;
  }
  for (const std::size_t k : absent_) x[k] = (*inputs_)[k].bound(x[k]);
  filled_.assign(x.begin(), x.end());
  return true;
}

bool Imputer::fill_row(Matrix& x, std::size_t row) {
  row_.resize(x.columns());
  for (std::size_t k = 0; k < row_.size(); ++k) row_[k] = x(row, k);
  if (!fill(row_)) return false;
  for (const std::size_t k : absent_) x(row, k) = row_[k];
  return true;
}

double Imputer::imputation_variance(const Equation& equation,
                                    std::span<const double> coefficients) {
  gradient_.resize(coefficients.size());
  const auto log_watts_at = [&](std::size_t direction, double steps) {
    moved_ = filled_;
    for (std::size_t i = 0; i < absent_.size(); ++i) {
      const std::size_t k = absent_[i];
      moved_[k] = (*inputs_)[k].bound(filled_[k] + steps * spread_(i, direction));
    }
    return equation.evaluate(coefficients, moved_, gradient_).log_watts;
  };
  double variance = 0;
  for (std::size_t direction = 0; direction < absent_.size(); ++direction) {
    const double swing = (log_watts_at(direction, 1) - log_watts_at(direction, -1)) / 2;
    variance += swing * swing;
  }
  return variance;
}

}  // namespace wattbridge::physical
