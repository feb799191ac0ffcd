#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/physical/block.hpp"
#include "numeric/matrix.hpp"

namespace wattbridge::physical {

/// A matrix that multiplies 16 vectors at once, one in each lane, and passes over most of its
/// zeros.
class SparseProduct {
 public:
  SparseProduct() = default;
  /// Output i is the sum over k of `matrix(k, i)` times element k, in single precision and with k
  /// ascending. Only those in `outputs` are computed.
  SparseProduct(const Matrix& matrix, std::vector<std::size_t> outputs);

  /// `x` has a block for each element. For each output and each `Floats` of lanes, it calls
  /// `start(sum, output, lane)`, adds to the sum, and calls `finish` likewise. It may do so twice.
  template <class Floats, class Start, class Finish>
  [[gnu::always_inline]] void multiply(std::span<const Block> x, const Start& start,
                                       const Finish& finish) const {
    constexpr std::size_t width = sizeof(Floats) / sizeof(float);
    constexpr std::size_t vectors =
        std::min<std::size_t>(2, lanes / width);  // What registers hold.
    for (const Group& group : groups_) {
      for (std::size_t lane = 0; lane < lanes; lane += vectors * width) {
        std::array<Floats, group_size * vectors> sums{};
#pragma GCC unroll 8
        for (std::size_t i = 0; i < sums.size(); ++i) {
          start(sums[i], group.outputs[i / vectors], lane + i % vectors * width);
        }
        for (const Entry& entry : std::span(entries_).subspan(group.first, group.count)) {
#pragma GCC unroll 8
          for (std::size_t i = 0; i < sums.size(); ++i) {
            Floats values{};
            load(values, x[entry.element], lane + i % vectors * width);
            sums[i] += values * entry.factors[i / vectors];
          }
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < sums.size(); ++i) {
          finish(sums[i], group.outputs[i / vectors], lane + i % vectors * width);
        }
      }
    }
  }

 private:
  /// Outputs that share each load of `x`.
  static constexpr std::size_t group_size = 4;

  struct Entry {
    std::uint32_t element = 0;
    std::array<float, group_size> factors{};
  };
  struct Group {
    std::array<std::uint32_t, group_size> outputs{};
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::vector<Entry> entries_;
  std::vector<Group> groups_;
};

}  // namespace wattbridge::physical
