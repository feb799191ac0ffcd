#pragma once

// Dense linear algebra on `Matrix`, so that only one file pays for compiling Eigen.

#include <span>
#include <vector>

#include "numeric/matrix.hpp"
#include "numeric/vector_math.hpp"

namespace wattbridge {

using Vector = std::vector<double>;

Matrix transposed(const Matrix& a);
/// a b
Matrix product(const Matrix& a, const Matrix& b);
Vector product(const Matrix& a, std::span<const double> x);
/// a' b
Matrix cross_product(const Matrix& a, const Matrix& b);
Vector cross_product(const Matrix& a, std::span<const double> x);
/// a += factor b
void add_matrix(Matrix& a, double factor, const Matrix& b);
/// a += factor x x'
void add_outer(Matrix& a, double factor, std::span<const double> x);
/// The given rows and the same columns.
Matrix principal_block(const Matrix& a, std::span<const std::size_t> indices);

// These take a symmetric positive definite matrix, and throw on any other.

/// The lower triangular L with L L' = a.
Matrix cholesky(const Matrix& a);
Matrix inverse(const Matrix& a);
Vector solve(const Matrix& a, std::span<const double> b);

}  // namespace wattbridge
