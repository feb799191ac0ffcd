#include "model/gated/tree.hpp"

#include <cmath>

namespace wattbridge::gated {

void add_leaves(std::span<const Tree> trees, const Matrix& features, std::span<float> sums,
                bool zero_is_missing) {
  for (const Tree& tree : trees) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
      const TreeNode* node = tree.data();
      while (!node->is_leaf()) {
        const auto value = static_cast<float>(features(row, node->feature));
        const bool absent = std::isnan(value) || (zero_is_missing && value == 0);
        const bool left = absent ? node->default_left : value < node->value;
        node = &tree[node->left + (left ? 0 : 1)];
      }
      sums[row] += node->value;
    }
  }
}

}  // namespace wattbridge::gated
