#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace wattbridge {

/// Numbers stored by column, to pass between files without pulling Eigen into their headers.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), values_(rows * columns, 0.0) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  const double* data() const { return values_.data(); }

  double& operator()(std::size_t row, std::size_t column) { return values_[column * rows_ + row]; }
  double operator()(std::size_t row, std::size_t column) const {
    return values_[column * rows_ + row];
  }

  std::span<double> column(std::size_t k) { return {values_.data() + k * rows_, rows_}; }
  std::span<const double> column(std::size_t k) const { return {data() + k * rows_, rows_}; }

  Matrix select_rows(std::span<const std::size_t> chosen) const {
    Matrix selected(chosen.size(), columns_);
    for (std::size_t k = 0; k < columns_; ++k) {
      std::ranges::transform(chosen, selected.column(k).begin(),
                             [&](std::size_t row) { return (*this)(row, k); });
    }
    return selected;
  }

 private:
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::vector<double> values_;
};

}  // namespace wattbridge
