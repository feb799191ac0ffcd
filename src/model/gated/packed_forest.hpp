#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/gated/forest_kernels.hpp"
#include "model/gated/tree.hpp"
#include "numeric/matrix.hpp"

namespace wattbridge::gated {

/// Trees laid out for speed. Each feature is replaced by its rank among the thresholds that the
/// trees use, which fits a byte and decides every split exactly as the number would, so one vector
/// instruction takes a split for up to 64 rows.
class PackedForest {
 public:
  /// Empty if a tree is deeper than `packed_depth`.
  static std::optional<PackedForest> pack(std::span<const Tree> trees);

  /// Adds every tree's leaf to `sums`, in the trees' order.
  void add_leaves(const Matrix& features, std::span<float> sums, ForestKernel kernel) const;

 private:
  /// Up to 255 neighbouring thresholds of one feature, sorted and padded to 2^k - 1.
  struct Lane {
    std::size_t feature;
    std::vector<float> thresholds;
  };

  void add_lanes(std::span<const Tree> trees);
  PackedSplit split_for(const TreeNode& node) const;
  bool pack_subtree(const Tree& tree, std::size_t node, std::size_t slot, PackedTree& packed) const;

  std::vector<Lane> lanes_;
  std::vector<PackedTree> trees_;
};

}  // namespace wattbridge::gated
