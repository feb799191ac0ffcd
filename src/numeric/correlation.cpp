#include "numeric/correlation.hpp"

#include <cmath>
#include <vector>

#include "numeric/statistics.hpp"

namespace wattbridge {

double squared_correlation(std::span<const double> a, std::span<const double> b) {
  std::vector<double> x;
  std::vector<double> y;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i] + b[i])) continue;
    x.push_back(a[i]);
    y.push_back(b[i]);
  }
  const double spread = standard_deviation(x) * standard_deviation(y);
  if (!(spread > 0)) return 0;
  const double x_mean = mean(x);
  const double y_mean = mean(y);
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += (x[i] - x_mean) * (y[i] - y_mean);
  return std::pow(sum / static_cast<double>(x.size() - 1) / spread, 2);
}

}  // namespace wattbridge
