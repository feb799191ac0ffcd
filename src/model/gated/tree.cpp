#include "model/gated/tree.hpp"

namespace wattbridge::gated {

void add_leaves(std::span<const Tree> trees, const Matrix& features, std::span<float> sums) {
  for (const Tree& tree : trees) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
      const TreeNode* node = tree.data();
      while (!node->is_leaf()) {
        const bool below = static_cast<float>(features(row, node->feature)) < node->value;
        node = &tree[node->left + (below ? 0 : 1)];
      }
      sums[row] += node->value;
    }
  }
}

}  // namespace wattbridge::gated
