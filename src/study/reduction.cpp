#include "study/reduction.hpp"

#include <cmath>

#include "numeric/statistics.hpp"

namespace wattbridge {

Reduction error_reduction(std::span<const double> baseline, std::span<const double> method) {
  Reduction reduction;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    reduction.per_target.push_back(baseline[i] > 0 ? 100 * (1 - method[i] / baseline[i]) : missing);
    if (!is_missing(reduction.per_target.back())) ++reduction.n;
  }
  reduction.mean = mean(reduction.per_target);
  if (reduction.n < 2) return reduction;

  const auto n = static_cast<double>(reduction.n);
  reduction.standard_deviation = standard_deviation(reduction.per_target);
  const double margin =
      student_t_quantile(0.975, n - 1) * reduction.standard_deviation / std::sqrt(n);
  reduction.low = reduction.mean - margin;
  reduction.high = reduction.mean + margin;
  return reduction;
}

bool grows_with(std::span<const double> x, std::span<const double> y) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (x[i] < x[j] && !(y[i] < y[j])) return false;
    }
  }
  return true;
}

}  // namespace wattbridge
