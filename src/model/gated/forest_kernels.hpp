#pragma once

// The inner loop of tree prediction, once per instruction set. All give the same bits.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace wattbridge::gated {

inline constexpr std::size_t packed_depth = 5;
inline constexpr std::size_t packed_leaves = std::size_t{1} << packed_depth;
inline constexpr std::size_t block_rows = 64;

/// One lane's ranks for a block of rows.
struct alignas(block_rows) RankBlock {
  std::array<std::int8_t, block_rows> ranks;
};

/// A row goes right if its rank is above the threshold.
struct PackedSplit {
  std::uint32_t offset = 0;  ///< Of its lane's block, in bytes.
  /// Four copies, because broadcasting a word from memory is cheaper than broadcasting a byte.
  std::array<std::int8_t, 4> threshold{};
};

/// A complete tree. The root is split 1, and split k has the children 2k and 2k + 1.
struct alignas(64) PackedTree {
  std::array<PackedSplit, packed_leaves> splits{};
  std::array<float, packed_leaves> leaves{};
};

enum class ForestKernel { portable, avx2, avx512 };

/// The kernels that this processor can run, the fastest last.
const std::vector<ForestKernel>& supported_kernels();

/// Adds each tree's leaf to `sums`, which holds up to `block_rows` rows.
void run_kernel(ForestKernel kernel, std::span<const PackedTree> trees,
                std::span<const RankBlock> blocks, std::span<float> sums);

}  // namespace wattbridge::gated
