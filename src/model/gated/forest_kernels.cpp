#include "model/gated/forest_kernels.hpp"

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace wattbridge::gated {
namespace {

/// Walks one row down `count` trees in step, so that the processor overlaps their loads.
template <std::size_t count>
void walk(const PackedTree* trees, const std::int8_t* row_ranks, float& sum) {
  std::array<std::size_t, count> slots{};
  slots.fill(1);
  for (std::size_t level = 0; level < packed_depth; ++level) {
#pragma GCC unroll 8
    for (std::size_t k = 0; k < count; ++k) {
      const PackedSplit& split = trees[k].splits[slots[k]];
      slots[k] += slots[k] + static_cast<std::size_t>(row_ranks[split.offset] > split.threshold[0]);
    }
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < count; ++k) sum += trees[k].leaves[slots[k] - packed_leaves];
}

void run_portable(std::span<const PackedTree> trees, const std::int8_t* ranks,
                  std::span<float> sums) {
  constexpr std::size_t together = 8;
  for (; trees.size() >= together; trees = trees.subspan(together)) {
    for (std::size_t row = 0; row < sums.size(); ++row) {
      walk<together>(trees.data(), ranks + row, sums[row]);
    }
  }
  for (const PackedTree& tree : trees) {
    for (std::size_t row = 0; row < sums.size(); ++row) walk<1>(&tree, ranks + row, sums[row]);
  }
}

#ifdef __x86_64__

// The vector kernels take every split for every row and blend the outcomes into a leaf number, one
// byte a row. Read as 32-bit words and shifted by q bytes, those give the leaves of rows 4j + q.
// So the sums are kept as four quarters, with row 4j + q at place j of quarter q.
constexpr std::size_t quarters = 4;
constexpr std::size_t quarter_rows = block_rows / quarters;
using Quarters = std::array<std::array<float, quarter_rows>, quarters>;

#define WATTBRIDGE_AVX2 __attribute__((target("avx2")))
#define WATTBRIDGE_AVX512 __attribute__((target("avx512f,avx512bw")))

template <std::size_t slot>
[[gnu::always_inline]] WATTBRIDGE_AVX2 inline __m256i leaves_avx2(const PackedTree& tree,
                                                                  const std::int8_t* ranks) {
  const PackedSplit& split = tree.splits[slot];
  const __m256i right =
      _mm256_cmpgt_epi8(_mm256_load_si256(reinterpret_cast<const __m256i*>(ranks + split.offset)),
                        _mm256_set1_epi32(std::bit_cast<int>(split.threshold)));
  if constexpr (2 * slot >= packed_leaves) {
    return _mm256_sub_epi8(_mm256_set1_epi8(static_cast<char>(2 * slot - packed_leaves)), right);
  } else {
    return _mm256_blendv_epi8(leaves_avx2<2 * slot>(tree, ranks),
                              leaves_avx2<2 * slot + 1>(tree, ranks), right);
  }
}

/// Looks up 16 floats by the low four bits of each word.
[[gnu::always_inline]] WATTBRIDGE_AVX2 inline __m256 look_up_16(const float* table, __m256i index) {
  return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_load_ps(table), index),
                          _mm256_permutevar8x32_ps(_mm256_load_ps(table + 8), index),
                          _mm256_castsi256_ps(_mm256_slli_epi32(index, 28)));
}

WATTBRIDGE_AVX2 void run_avx2(std::span<const PackedTree> trees, const std::int8_t* ranks,
                              Quarters& sums) {
  for (const PackedTree& tree : trees) {
    for (std::size_t half = 0; half < 2; ++half) {
      __m256i leaves = leaves_avx2<1>(tree, ranks + half * block_rows / 2);
#pragma GCC unroll 4
      for (auto& quarter : sums) {
        const __m256 values = _mm256_blendv_ps(look_up_16(tree.leaves.data(), leaves),
                                               look_up_16(tree.leaves.data() + 16, leaves),
                                               _mm256_castsi256_ps(_mm256_slli_epi32(leaves, 27)));
        float* sum = quarter.data() + half * quarter_rows / 2;
        _mm256_storeu_ps(sum, _mm256_add_ps(_mm256_loadu_ps(sum), values));
        leaves = _mm256_srli_epi32(leaves, 8);
      }
    }
  }
}

template <std::size_t slot>
[[gnu::always_inline]] WATTBRIDGE_AVX512 inline __m512i leaves_avx512(const PackedTree& tree,
                                                                      const std::int8_t* ranks) {
  if constexpr (slot >= packed_leaves) {
    return _mm512_set1_epi8(static_cast<char>(slot - packed_leaves));
  } else {
    const PackedSplit& split = tree.splits[slot];
    const __mmask64 right =
        _mm512_cmpgt_epi8_mask(_mm512_load_si512(ranks + split.offset),
                               _mm512_set1_epi32(std::bit_cast<int>(split.threshold)));
    return _mm512_mask_blend_epi8(right, leaves_avx512<2 * slot>(tree, ranks),
                                  leaves_avx512<2 * slot + 1>(tree, ranks));
  }
}

WATTBRIDGE_AVX512 void run_avx512(std::span<const PackedTree> trees, const std::int8_t* ranks,
                                  Quarters& sums) {
  constexpr __mmask16 every_word = 0xFFFF;  // GCC 12 warns inside the unmasked shift.
  for (const PackedTree& tree : trees) {
    __m512i leaves = leaves_avx512<1>(tree, ranks);
    const __m512 low = _mm512_load_ps(tree.leaves.data());
    const __m512 high = _mm512_load_ps(tree.leaves.data() + 16);
#pragma GCC unroll 4
    for (auto& quarter : sums) {
      const __m512 values = _mm512_permutex2var_ps(low, leaves, high);
      _mm512_storeu_ps(quarter.data(), _mm512_add_ps(_mm512_loadu_ps(quarter.data()), values));
      leaves = _mm512_maskz_srli_epi32(every_word, leaves, 8);
    }
  }
}

void run_vectors(ForestKernel kernel, std::span<const PackedTree> trees, const std::int8_t* ranks,
                 std::span<float> sums) {
  alignas(64) Quarters dealt{};
  for (std::size_t i = 0; i < sums.size(); ++i) dealt[i % quarters][i / quarters] = sums[i];
  (kernel == ForestKernel::avx512 ? run_avx512 : run_avx2)(trees, ranks, dealt);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = dealt[i % quarters][i / quarters];
}

std::vector<ForestKernel> detect_kernels() {
  std::vector kernels = {ForestKernel::portable};
  if (__builtin_cpu_supports("avx2")) kernels.push_back(ForestKernel::avx2);
  if (__builtin_cpu_supports("avx512bw")) kernels.push_back(ForestKernel::avx512);
  return kernels;
}

#else

void run_vectors(ForestKernel /*kernel*/, std::span<const PackedTree> trees,
                 const std::int8_t* ranks, std::span<float> sums) {
  run_portable(trees, ranks, sums);
}

std::vector<ForestKernel> detect_kernels() { return {ForestKernel::portable}; }

#endif

}  // namespace

const std::vector<ForestKernel>& supported_kernels() {
  static const std::vector<ForestKernel> kernels = detect_kernels();
  return kernels;
}

void run_kernel(ForestKernel kernel, std::span<const PackedTree> trees,
                std::span<const RankBlock> blocks, std::span<float> sums) {
  const auto* ranks = reinterpret_cast<const std::int8_t*>(blocks.data());
  if (kernel == ForestKernel::portable) {
    run_portable(trees, ranks, sums);
  } else {
    run_vectors(kernel, trees, ranks, sums);
  }
}

}  // namespace wattbridge::gated
