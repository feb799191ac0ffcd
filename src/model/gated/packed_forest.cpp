#include "model/gated/packed_forest.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <set>

namespace wattbridge::gated {
namespace {

constexpr std::size_t lane_capacity = 255;
// Below this many rows a vector kernel would spend most of its time on padding.
constexpr std::size_t fewest_rows_for_vectors = 8;

/// Ranks are compared as signed bytes, since AVX2 has no unsigned comparison.
std::int8_t biased(std::size_t rank) { return static_cast<std::int8_t>(rank ^ 0x80U); }

/// How many thresholds each value has reached, by bisecting all the values in step.
void rank_values(std::span<const float> thresholds, std::span<const double> values,
                 RankBlock& out) {
  std::array<float, block_rows> narrowed;
  std::array<std::uint32_t, block_rows> ranks;
  for (std::size_t i = 0; i < values.size(); ++i) {
    narrowed[i] = static_cast<float>(values[i]);
    ranks[i] = 0;
  }
  for (auto step = static_cast<std::uint32_t>(thresholds.size() + 1) / 2; step > 0; step /= 2) {
    const float* probes = thresholds.data() + step - 1;
    for (std::size_t i = 0; i < values.size(); ++i) {
      ranks[i] += step * static_cast<std::uint32_t>(narrowed[i] >= probes[ranks[i]]);
    }
  }
  for (std::size_t i = 0; i < values.size(); ++i) out.ranks[i] = biased(ranks[i]);
}

}  // namespace

void PackedForest::add_lanes(std::span<const Tree> trees) {
  std::map<std::size_t, std::set<float>> thresholds;
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree) {
      if (!node.is_leaf()) thresholds[node.feature].insert(node.value);
    }
  }
  for (const auto& [feature, values] : thresholds) {
    std::size_t count = 0;
    for (const float value : values) {
      if (count++ % lane_capacity == 0) lanes_.push_back({feature, {}});
      lanes_.back().thresholds.push_back(value);
    }
  }
}

PackedSplit PackedForest::split_for(const TreeNode& node) const {
  const auto lane = std::ranges::partition_point(lanes_, [&](const Lane& other) {
    return other.feature < node.feature ||
           (other.feature == node.feature && other.thresholds.back() < node.value);
  });
  const auto rank =
      std::ranges::lower_bound(lane->thresholds, node.value) - lane->thresholds.begin();
  PackedSplit split{.offset = static_cast<std::uint32_t>((lane - lanes_.begin()) * block_rows)};
  split.threshold.fill(biased(rank));
  return split;
}

bool PackedForest::pack_subtree(const Tree& tree, std::size_t node, std::size_t slot,
                                PackedTree& packed) const {
  const TreeNode& source = tree[node];
  if (slot >= packed_leaves) {
    packed.leaves[slot - packed_leaves] = source.value;
    return source.is_leaf();
  }
  // An early leaf fills all the slots under it, so the way taken there makes no difference.
  if (!source.is_leaf()) packed.splits[slot] = split_for(source);
  return pack_subtree(tree, source.is_leaf() ? node : source.left, 2 * slot, packed) &&
         pack_subtree(tree, source.is_leaf() ? node : source.left + 1, 2 * slot + 1, packed);
}

std::optional<PackedForest> PackedForest::pack(std::span<const Tree> trees) {
  PackedForest forest;
  forest.add_lanes(trees);
  for (const Tree& tree : trees) {
    if (!forest.pack_subtree(tree, 0, 1, forest.trees_.emplace_back())) return std::nullopt;
  }
  for (Lane& lane : forest.lanes_) {
    lane.thresholds.resize(std::bit_ceil(lane.thresholds.size() + 1) - 1,
                           std::numeric_limits<float>::infinity());
  }
  return forest;
}

void PackedForest::add_leaves(const Matrix& features, std::span<float> sums,
                              ForestKernel kernel) const {
  std::vector<RankBlock> blocks(std::max<std::size_t>(lanes_.size(), 1));
  for (std::size_t start = 0; start < sums.size(); start += block_rows) {
    const std::size_t rows = std::min(block_rows, sums.size() - start);
    for (std::size_t k = 0; k < lanes_.size(); ++k) {
      rank_values(lanes_[k].thresholds, features.column(lanes_[k].feature).subspan(start, rows),
                  blocks[k]);
    }
    run_kernel(rows < fewest_rows_for_vectors ? ForestKernel::portable : kernel, trees_, blocks,
               sums.subspan(start, rows));
  }
}

}  // namespace wattbridge::gated
