#include "model/physical/tree_blend.hpp"

#include <algorithm>
#include <cmath>

namespace wattbridge::physical {

void TreeBlend::apply(FittedEquation smooth, const Matrix& x, std::span<double> watts) const {
  const std::vector<double> stepped = trees->predict(x);
  std::vector<double> row(x.columns());
  std::vector<double> nearest(x.columns());
  std::vector<double> unused(smooth.coefficients.size());
  const auto log_watts = [&](std::span<const double> at) {
    return smooth.equation.evaluate(smooth.coefficients, at, unused).log_watts;
  };
  for (std::size_t i = 0; i < watts.size(); ++i) {
    for (std::size_t k = 0; k < x.columns(); ++k) {
      row[k] = x(i, k);
      nearest[k] = std::min(std::max(row[k], least[k]), most[k]);
    }
    const double carried = row == nearest ? 1 : std::exp(log_watts(row) - log_watts(nearest));
    const double inside = std::clamp(watts[i] / carried, low_w, high_w);
    watts[i] *= 1 + weight * (std::max(scale * stepped[i] / inside, 0.05) - 1);
  }
}

}  // namespace wattbridge::physical
