#pragma once

// Loops that use the processor's widest vectors, yet give the same bits on every processor.

#include <span>

#include "numeric/matrix.hpp"

namespace wattbridge {

double dot(std::span<const double> a, std::span<const double> b);

/// out += scale * values
void add_scaled(double scale, std::span<const double> values, std::span<double> out);

/// out = offset + x * weights
void affine_columns(double offset, std::span<const double> weights, const Matrix& x,
                    std::span<double> out);

/// out = (values - centre) * gain, or `fill` where a value is missing
void standardise(std::span<const double> values, double centre, double gain, double fill,
                 std::span<double> out);

/// To within 1e-12.
void tanh_in_place(std::span<double> values);

}  // namespace wattbridge
