#include "model/physical/trend.hpp"

#include <cmath>

namespace wattbridge::physical {

void Trend::locate(Point& point) const {
  point.place.resize(point.x.size());
  for (std::size_t k = 0; k < point.x.size(); ++k) {
    point.place[k] = coordinate(equation.inputs()[k].kind, point.x[k]);
  }
  point.borrowed.resize(borrowed.size());
  for (std::size_t k = 0; k < borrowed.size(); ++k) {
    point.borrowed[k] = borrowed[k].evaluate(point.place);
  }
}

Vector Trend::coefficients(std::span<const double> parameters) const {
  Vector result(parameters.begin(), parameters.end());
  for (std::size_t k = 0; k < equation.coefficient_count(); ++k) result[k] = std::exp(result[k]);
  return result;
}

Level Trend::evaluate(std::span<const double> coefficients, const Point& point,
                      std::span<double> gradient) const {
  Level level = equation.evaluate(coefficients, point.x, gradient);
  for (std::size_t k = 0; k < borrowed.size(); ++k) {
    const std::size_t weight = equation.coefficient_count() + k;
    gradient[weight] = level.error_scale * point.borrowed[k];
    level.log_watts += coefficients[weight] * gradient[weight];
  }
  return level;
}

}  // namespace wattbridge::physical
