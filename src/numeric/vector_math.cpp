#include "numeric/vector_math.hpp"

#include <array>

#include "numeric/vectorised.hpp"

namespace wattbridge {

WATTBRIDGE_VECTORISED
double dot(std::span<const double> a, std::span<const double> b) {
  // A fixed number of partial sums fixes the order of additions, whatever the vector width.
  constexpr std::size_t lanes = 16;
  std::array<double, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= a.size(); i += lanes) {
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += a[i + lane] * b[i + lane];
  }
  double total = 0;
  for (; i < a.size(); ++i) total += a[i] * b[i];
  for (const double sum : sums) total += sum;
  return total;
}

WATTBRIDGE_VECTORISED
void add_scaled(double scale, std::span<const double> values, std::span<double> out) {
  for (std::size_t i = 0; i < out.size(); ++i) out[i] += scale * values[i];
}

WATTBRIDGE_VECTORISED
void affine_columns(double offset, std::span<const double> weights, const Matrix& x,
                    std::span<double> out) {
  for (double& value : out) value = offset;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const double weight = weights[k];
    const std::span<const double> column = x.column(k);
    for (std::size_t i = 0; i < out.size(); ++i) out[i] += weight * column[i];
  }
}

WATTBRIDGE_VECTORISED
void standardise(std::span<const double> values, double centre, double gain, double fill,
                 std::span<double> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double scaled = (values[i] - centre) * gain;
    out[i] = __builtin_isnan(scaled) != 0 ? fill : scaled;
  }
}

WATTBRIDGE_VECTORISED
void tanh_in_place(std::span<double> values) {
  constexpr double saturated = 20;
  for (double& value : values) {
    // Lambert's fraction p / q for tanh(x / 8), then three times tanh(2y) = 2t / (1 + t^2).
    const double above = value < -saturated ? -saturated : value;
    const double x = (above > saturated ? saturated : above) * 0.125;
    const double xx = x * x;
    double p = x * (135135 + xx * (17325 + xx * (378 + xx)));
    double q = 135135 + xx * (62370 + xx * (3150 + xx * 28));
    for (int doubling = 0; doubling < 3; ++doubling) {
      const double next_q = p * p + q * q;
      p = 2 * p * q;
      q = next_q;
    }
    value = p / q;
  }
}

}  // namespace wattbridge
