#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "numeric/matrix.hpp"

namespace wattbridge::gated {

struct TreeNode {
  /// Where a row goes if its feature is below `value`; otherwise it goes to `left + 1`.
  /// It is 0 for a leaf, and after the node's own position for a split.
  std::uint32_t left = 0;
  std::uint32_t feature = 0;
  float value = 0;            ///< A split's threshold, or a leaf's watts.
  bool default_left = false;  ///< Where a missing feature goes.

  bool is_leaf() const { return left == 0; }
};

/// The root comes first.
using Tree = std::vector<TreeNode>;

/// Adds every tree's leaf to `sums` by walking the trees, however deep they are.
void add_leaves(std::span<const Tree> trees, const Matrix& features, std::span<float> sums,
                bool zero_is_missing = false);

}  // namespace wattbridge::gated
