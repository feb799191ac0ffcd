#pragma once

#include <cstdint>
#include <vector>

namespace wattbridge::gated {

struct TreeNode {
  /// Where a row goes if its feature is below `value`; otherwise it goes to `left + 1`.
  /// It is 0 for a leaf, and after the node's own position for a split.
  std::uint32_t left = 0;
  std::uint32_t feature = 0;
  float value = 0;  ///< A split's threshold, or a leaf's watts.

  bool is_leaf() const { return left == 0; }
};

/// The root comes first.
using Tree = std::vector<TreeNode>;

}  // namespace wattbridge::gated
