#include "model/physical/sparse_product.hpp"

#include <numeric>

namespace wattbridge::physical {
namespace {

/// Brings together the outputs that have their zeros in the same places. An element counts for
/// more the more evenly it divides them.
void sort_by_zeros(const Matrix& matrix, std::vector<std::size_t>& outputs) {
  std::vector<std::size_t> minority(matrix.rows());
  for (std::size_t k = 0; k < matrix.rows(); ++k) {
    const std::size_t zeros =
        std::ranges::count(outputs, 0.0, [&](std::size_t i) { return matrix(k, i); });
    minority[k] = std::min(zeros, outputs.size() - zeros);
  }
  std::vector<std::size_t> elements(matrix.rows());
  std::iota(elements.begin(), elements.end(), 0);
  std::ranges::stable_sort(elements, std::greater(), [&](std::size_t k) { return minority[k]; });
  std::ranges::stable_sort(outputs, [&](std::size_t a, std::size_t b) {
    const auto first = std::ranges::find_if(
        elements, [&](std::size_t k) { return (matrix(k, a) == 0) != (matrix(k, b) == 0); });
    return first != elements.end() && matrix(*first, a) == 0;
  });
}

}  // namespace

SparseProduct::SparseProduct(const Matrix& matrix, std::vector<std::size_t> outputs) {
  sort_by_zeros(matrix, outputs);
  for (std::size_t first = 0; first < outputs.size(); first += group_size) {
    Group& group = groups_.emplace_back(Group{.first = entries_.size()});
    for (std::size_t i = 0; i < group_size; ++i) {
      group.outputs[i] =
          static_cast<std::uint32_t>(outputs[std::min(first + i, outputs.size() - 1)]);
    }
    for (std::size_t k = 0; k < matrix.rows(); ++k) {
      Entry entry{.element = static_cast<std::uint32_t>(k)};
      for (std::size_t i = 0; i < group_size; ++i) {
        entry.factors[i] = static_cast<float>(matrix(k, group.outputs[i]));
      }
      if (entry.factors != Entry().factors) entries_.push_back(entry);
    }
    group.count = entries_.size() - group.first;
  }
}

}  // namespace wattbridge::physical
