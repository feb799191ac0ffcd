#include "numeric/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

Eigen::Index index(std::size_t size) { return static_cast<Eigen::Index>(size); }

// Copying into Eigen's aligned storage keeps rounding independent of where the caller's data lies.
Eigen::MatrixXd to_eigen(const Matrix& a) {
  return Eigen::Map<const Eigen::MatrixXd>(a.data(), index(a.rows()), index(a.columns()));
}

Matrix from_eigen(const Eigen::MatrixXd& a) {
  Matrix result(a.rows(), a.cols());
  for (Eigen::Index k = 0; k < a.cols(); ++k) {
    std::copy_n(a.col(k).data(), a.rows(), result.column(k).begin());
  }
  return result;
}

Eigen::LLT<Eigen::MatrixXd> factorise(const Matrix& a) {
  Eigen::LLT<Eigen::MatrixXd> factor(to_eigen(a));
  if (factor.info() != Eigen::Success) throw Error("a covariance matrix is not positive definite");
  return factor;
}

}  // namespace

Matrix transposed(const Matrix& a) { return from_eigen(to_eigen(a).transpose()); }

Matrix product(const Matrix& a, const Matrix& b) { return from_eigen(to_eigen(a) * to_eigen(b)); }

Vector product(const Matrix& a, std::span<const double> x) {
  Vector result(a.rows());
  affine_columns(0, x, a, result);
  return result;
}

Matrix cross_product(const Matrix& a, const Matrix& b) { return product(transposed(a), b); }

Vector cross_product(const Matrix& a, std::span<const double> x) {
  Vector result(a.columns());
  for (std::size_t k = 0; k < a.columns(); ++k) result[k] = dot(a.column(k), x);
  return result;
}

void add_matrix(Matrix& a, double factor, const Matrix& b) {
  for (std::size_t k = 0; k < a.columns(); ++k) add_scaled(factor, b.column(k), a.column(k));
}

void add_outer(Matrix& a, double factor, std::span<const double> x) {
  for (std::size_t k = 0; k < x.size(); ++k) add_scaled(factor * x[k], x, a.column(k));
}

Matrix principal_block(const Matrix& a, std::span<const std::size_t> indices) {
  Matrix block(indices.size(), indices.size());
  for (std::size_t j = 0; j < indices.size(); ++j) {
    for (std::size_t i = 0; i < indices.size(); ++i) block(i, j) = a(indices[i], indices[j]);
  }
  return block;
}

Matrix cholesky(const Matrix& a) { return from_eigen(factorise(a).matrixL()); }

Matrix inverse(const Matrix& a) {
  Eigen::MatrixXd result = Eigen::MatrixXd::Identity(index(a.rows()), index(a.rows()));
  if (a.rows() > 0) factorise(a).solveInPlace(result);
  return from_eigen(result);
}

Vector solve(const Matrix& a, std::span<const double> b) {
  if (b.empty()) return {};
  Eigen::MatrixXd x = Eigen::Map<const Eigen::MatrixXd>(b.data(), index(b.size()), 1);
  factorise(a).solveInPlace(x);
  return {x.data(), x.data() + x.size()};
}

}  // namespace wattbridge
