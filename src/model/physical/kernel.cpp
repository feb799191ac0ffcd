#include "model/physical/kernel.hpp"

#include <cmath>

#include "numeric/vectorised.hpp"

namespace wattbridge::physical {
namespace {

// Stored models depend on these. The near scale tells workloads apart; the far one carries trends.
constexpr double near_share = 0.55;
constexpr double near_length = 0.25;
constexpr double far_length = 1.0;
constexpr double clock_stretch = 0.7;

struct Falloff {
  float near = static_cast<float>(near_share);
  float far = static_cast<float>(1 - near_share);
  float near_rate = static_cast<float>(1 / (near_length * near_length));
  float far_rate = static_cast<float>(1 / (far_length * far_length));

  /// The sum of two Cauchy kernels, which needs one division and no exponential.
  template <class Number>
  Number operator()(Number squared_distance) const {
    const Number a = 1 + near_rate * squared_distance;
    const Number b = 1 + far_rate * squared_distance;
    return (near * b + far * a) / (a * b);
  }
};

using Lanes = std::array<float, lanes>;

inline float total(Lanes sums) {
  for (std::size_t i = 0; i < 8; ++i) sums[i] += sums[i + 8];
  for (std::size_t i = 0; i < 4; ++i) sums[i] += sums[i + 4];
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

inline void add_multiple(Lanes& sums, float factor, const Block& block) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < lanes; ++i) sums[i] += factor * block.values[i];
}

WATTBRIDGE_VECTORISED
float sum_similarities(std::span<const Block> packed, std::span<const std::size_t> inputs,
                       const float* place, float factor, Block* similarities) {
  const Falloff falloff;
  Lanes sums{};
  for (const Block* block = packed.data(); block != packed.data() + packed.size(); ++block) {
    Lanes near{};
    for (const std::size_t input : inputs) {
      const float here = place[input];
#pragma GCC unroll 16
      for (std::size_t i = 0; i < lanes; ++i) {
        const float gap = block->values[i] - here;
        near[i] += gap * gap;
      }
      ++block;
    }
    for (std::size_t i = 0; i < lanes; ++i) near[i] = factor * falloff(near[i]);
    for (std::size_t i = 0; i < lanes; ++i) sums[i] += near[i] * block->values[i];
    if (similarities != nullptr) (similarities++)->values = near;
  }
  return total(sums);
}

WATTBRIDGE_VECTORISED
float sum_quadratic(const Block* packed, std::span<const Block> x) {
  Lanes sums{};
  for (std::size_t column = 0; column < x.size(); ++column) {
    // Four running sums hide the latency of addition.
    Lanes a{};
    Lanes b{};
    Lanes c{};
    Lanes d{};
    for (std::size_t row = column; row < x.size(); ++row) {
      for (std::size_t j = 0; j < lanes; j += 4, packed += 4) {
        add_multiple(a, x[row].values[j], packed[0]);
        add_multiple(b, x[row].values[j + 1], packed[1]);
        add_multiple(c, x[row].values[j + 2], packed[2]);
        add_multiple(d, x[row].values[j + 3], packed[3]);
      }
    }
    for (std::size_t i = 0; i < lanes; ++i) {
      sums[i] += ((a[i] + b[i]) + (c[i] + d[i])) * x[column].values[i];
    }
  }
  return total(sums);
}

}  // namespace

float coordinate(InputKind kind, double x) {
  if (kind == InputKind::state) return 0;
  if (kind == InputKind::core_clock || kind == InputKind::memory_clock) {
    return static_cast<float>(clock_stretch * x);
  }
  // 1% and 5% of a unit are as unlike as 60% and 80%.
  return std::sqrt(static_cast<float>(x));
}

double similarity(std::span<const float> a, std::span<const float> b) {
  double squared_distance = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double gap = a[k] - b[k];
    squared_distance += gap * gap;
  }
  return Falloff()(squared_distance);
}

Surface::Surface(std::vector<std::size_t> inputs, Matrix centres, Vector weights)
    : inputs_(std::move(inputs)), centres_(std::move(centres)), weights_(std::move(weights)) {
  const std::size_t stride = inputs_.size() + 1;
  packed_.resize(blocks_for(size()) * stride);
  for (std::size_t i = 0; i < size(); ++i) {
    for (std::size_t k = 0; k < stride; ++k) {
      const double value = k < inputs_.size() ? centres_(i, k) : weights_[i];
      packed_[i / lanes * stride + k].values[i % lanes] = static_cast<float>(value);
    }
  }
}

double Surface::evaluate(std::span<const float> place, float factor,
                         std::span<Block> similarities) const {
  return sum_similarities(packed_, inputs_, place.data(), factor,
                          similarities.empty() ? nullptr : similarities.data());
}

QuadraticForm::QuadraticForm(const Matrix& matrix, std::span<const std::size_t> slots,
                             std::size_t blocks) {
  Matrix padded(blocks * lanes, blocks * lanes);
  for (std::size_t j = 0; j < slots.size(); ++j) {
    for (std::size_t i = 0; i < slots.size(); ++i) padded(slots[i], slots[j]) = matrix(i, j);
  }
  for (std::size_t first = 0; first < padded.rows(); first += lanes) {
    for (std::size_t row = first; row < padded.rows(); ++row) {
      const double copies = row < first + lanes ? 1 : 2;
      Block& block = packed_.emplace_back();
      for (std::size_t i = 0; i < lanes; ++i) {
        block.values[i] = static_cast<float>(copies * padded(first + i, row));
      }
    }
  }
}

double QuadraticForm::evaluate(std::span<const Block> x) const {
  return sum_quadratic(packed_.data(), x);
}

}  // namespace wattbridge::physical
