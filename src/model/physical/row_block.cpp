#include "model/physical/row_block.hpp"

#include <algorithm>

#include "numeric/vectorised.hpp"

namespace wattbridge::physical {
namespace {

/// `Input::normalise` for a column. Returns whether any value is missing.
WATTBRIDGE_VECTORISED
bool normalise(const double* readings, std::size_t rows, double scale, double most, double* x) {
  std::int64_t gaps = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    const double share = readings[i] / scale;
    const double above = share < 0 ? 0 : share;
    x[i] = most < above ? most : above;
    gaps += share == share ? 0 : 1;  // NOLINT(misc-redundant-expression)
  }
  return gaps > 0;
}

WATTBRIDGE_VECTORISED
void narrow(const double* values, std::size_t count, Block* out) {
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t i = 0; i < lanes; ++i) {
      out[k].values[i] = static_cast<float>(values[k * lanes + i]);
    }
  }
}

}  // namespace

RowBlock::RowBlock(const Posterior& posterior, const Gaussian& input_distribution,
                   std::span<const double> coefficients, const QuadraticForm& update)
    : posterior_(posterior),
      coefficients_(coefficients),
      update_(update),
      imputer_(posterior.trend.equation.inputs(), input_distribution),
      row_(posterior.trend.equation.inputs().size()),
      x_(row_.size() * lanes),
      gradient_(coefficients.size() * lanes),
      places_(row_.size()),
      features_(update.blocks() * lanes) {}

bool RowBlock::read(InputColumns columns, std::size_t first, std::size_t rows) {
  const std::vector<Input>& inputs = posterior_.trend.equation.inputs();
  bool has_gaps = false;
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    if (columns[k].empty()) {
      std::ranges::fill(input(k).first(rows), missing);
      has_gaps = true;
    } else if (normalise(&columns[k][first], rows, inputs[k].scale, inputs[k].bound(HUGE_VAL),
                         input(k).data())) {
      has_gaps = true;
    }
  }
  return has_gaps;
}

double RowBlock::guess_missing(std::size_t row) {
  for (std::size_t k = 0; k < row_.size(); ++k) row_[k] = input(k)[row];
  if (!imputer_.fill(row_)) return missing;
  for (std::size_t k = 0; k < row_.size(); ++k) input(k)[row] = row_[k];
  return imputer_.imputation_variance(posterior_.trend.equation, coefficients_);
}

Levels<lanes> RowBlock::evaluate_trend() {
  const auto& [equation, borrowed] = posterior_.trend;
  for (std::size_t k = 0; k < places_.size(); ++k) {
    places_[k] = coordinates(equation.inputs()[k].kind, input(k));
  }
  Levels<lanes> levels = equation.evaluate_rows(coefficients_, x_, gradient_);
  Block ones;
  ones.values.fill(1);
  for (std::size_t k = 0; k < borrowed.size(); ++k) {
    const std::size_t weight = equation.coefficient_count() + k;
    const Block values = borrowed[k].evaluate_rows(places_, ones, {}, scratch_);
    for (std::size_t i = 0; i < lanes; ++i) {
      gradient_[weight * lanes + i] = levels.error_scale[i] * values.values[i];
      levels.log_watts[i] += coefficients_[weight] * gradient_[weight * lanes + i];
    }
  }
  return levels;
}

void RowBlock::estimate(InputColumns columns, std::size_t first, std::span<RowEstimate> out,
                        Matrix& x) {
  // Lanes beyond the last row keep earlier values, and their results are not read.
  const bool has_gaps = read(columns, first, out.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i].imputation_variance = has_gaps ? guess_missing(i) : missing;
  }
  for (std::size_t k = 0; k < x.columns(); ++k) {
    std::ranges::copy(input(k).first(out.size()), &x(first, k));
  }

  const Levels<lanes> levels = evaluate_trend();
  narrow(gradient_.data(), coefficients_.size(), features_.data());
  Block error_scales;
  narrow(levels.error_scale.data(), 1, &error_scales);
  const Block corrections = posterior_.correction.evaluate_rows(
      places_, error_scales, std::span(features_).subspan(blocks_for(coefficients_.size()) * lanes),
      scratch_);
  const Block updates = update_.evaluate_rows(features_, scratch_);
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i].log_watts = levels.log_watts[i] + corrections.values[i];
    out[i].error_scale = levels.error_scale[i];
    out[i].update = updates.values[i];
  }
}

}  // namespace wattbridge::physical
