#include "model/physical/kernel.hpp"

#include <cmath>
#include <cstring>

namespace wattbridge::physical {
namespace {

// Stored models depend on these. The near scale tells workloads apart; the far one carries trends.
constexpr double near_share = 0.55;
constexpr double near_length = 0.25;
constexpr double far_length = 1.0;
constexpr double clock_weight = 0.7;

constexpr auto near_weight = static_cast<float>(near_share);
constexpr auto near_rate = static_cast<float>(1 / (near_length * near_length));
constexpr auto far_rate = static_cast<float>(1 / (far_length * far_length));

// The templates below are forced inline, so that they take the instruction set of their caller.

/// Turns a squared distance into a similarity: the sum of two Cauchy kernels, which needs one
/// division and no exponential.
template <class Number>
[[gnu::always_inline]] inline void fall_off(Number& value) {
  const Number a = 1 + near_rate * value;
  const Number b = 1 + far_rate * value;
  value = (near_weight * b + (1 - near_weight) * a) / (a * b);
}

using Floats4 [[gnu::vector_size(16)]] = float;
using Floats8 [[gnu::vector_size(32)]] = float;
using Floats16 [[gnu::vector_size(64)]] = float;

template <class Floats>
[[gnu::always_inline]] inline void load(Floats& to, const Block& from, std::size_t lane) {
  std::memcpy(&to, &from.values[lane], sizeof to);
}

template <class Floats>
[[gnu::always_inline]] inline void store(Block& to, std::size_t lane, const Floats& from) {
  std::memcpy(&to.values[lane], &from, sizeof from);
}

[[gnu::always_inline]] inline float total(const Block& block) {
  std::array<Floats4, 4> quarters{};
  for (std::size_t k = 0; k < 4; ++k) load(quarters[k], block, 4 * k);
  const Floats4 sums = (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

struct SumSimilarities {
  std::span<const Block> packed;
  std::span<const std::size_t> inputs;
  std::span<const float> place;
  float factor;
  std::span<Block> similarities;

  template <class Floats>
  [[gnu::always_inline]] float run() const {
    Block totals;
    for (std::size_t lane = 0; lane < lanes; lane += sizeof(Floats) / sizeof(float)) {
      Floats sums{};
      Floats stored{};
      for (std::size_t next = 0, block = 0; next < packed.size(); ++block) {
        Floats near{};
        for (const std::size_t input : inputs) {
          load(stored, packed[next++], lane);
          stored -= place[input];
          near += stored * stored;
        }
        fall_off(near);
        near *= factor;
        load(stored, packed[next++], lane);
        sums += near * stored;
        if (!similarities.empty()) store(similarities[block], lane, near);
      }
      store(totals, lane, sums);
    }
    return total(totals);
  }
};

struct SumQuadratics {
  static constexpr std::size_t count = QuadraticForm::batch;

  std::span<const Block> packed;
  std::size_t blocks;
  std::span<const Block> x;

  /// Adds a column of blocks, from the diagonal down, to the sums of every vector.
  template <class Floats>
  [[gnu::always_inline]] void add_column(std::array<Floats, count>& sums, std::size_t column,
                                         std::size_t lane, const Block*& next) const {
    const std::size_t stride = x.size() / count;
    std::array<Floats, count> products{};
    Floats stored{};
    for (std::size_t row = column; row < blocks; ++row) {
      for (std::size_t j = 0; j < lanes; ++j) {
        load(stored, *next++, lane);
#pragma GCC unroll 8
        for (std::size_t v = 0; v < count; ++v)
          products[v] += x[v * stride + row].values[j] * stored;
      }
    }
#pragma GCC unroll 8
    for (std::size_t v = 0; v < count; ++v) {
      load(stored, x[v * stride + column], lane);
      sums[v] += products[v] * stored;
    }
  }

  template <class Floats>
  [[gnu::always_inline]] std::array<float, count> run() const {
    std::array<Block, count> totals;
    for (std::size_t lane = 0; lane < lanes; lane += sizeof(Floats) / sizeof(float)) {
      std::array<Floats, count> sums{};
      const Block* next = packed.data();
      for (std::size_t column = 0; column < blocks; ++column) {
        add_column(sums, column, lane, next);
      }
      for (std::size_t v = 0; v < count; ++v) store(totals[v], lane, sums[v]);
    }
    std::array<float, count> result{};
    for (std::size_t v = 0; v < count; ++v) result[v] = total(totals[v]);
    return result;
  }
};

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx512f")]] auto run_avx512(const Loop& loop) {
  return loop.template run<Floats16>();
}

template <class Loop>
[[gnu::target("avx2")]] auto run_avx2(const Loop& loop) {
  return loop.template run<Floats8>();
}
#endif

template <class Loop>
auto run_widest(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return run_avx512(loop);
  if (__builtin_cpu_supports("avx2")) return run_avx2(loop);
#endif
  return loop.template run<Floats4>();
}

}  // namespace

float coordinate(InputKind kind, double x) {
  if (kind == InputKind::state) return 0;
  if (kind == InputKind::core_clock || kind == InputKind::memory_clock) {
    return static_cast<float>(clock_weight * x);
  }
  // 1% and 5% of a unit are as unlike as 60% and 80%.
  return std::sqrt(static_cast<float>(x));
}

double reading_at(InputKind kind, double place) {
  const bool is_clock = kind == InputKind::core_clock || kind == InputKind::memory_clock;
  return is_clock ? place / clock_weight : place * place;
}

double similarity(std::span<const float> a, std::span<const float> b) {
  double squared_distance = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double gap = a[k] - b[k];
    squared_distance += gap * gap;
  }
  fall_off(squared_distance);
  return squared_distance;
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
  return run_widest(SumSimilarities{packed_, inputs_, place, factor, similarities});
}

QuadraticForm::QuadraticForm(const Matrix& matrix, std::span<const std::size_t> slots,
                             std::size_t blocks)
    : blocks_(blocks) {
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

std::array<float, QuadraticForm::batch> QuadraticForm::evaluate(std::span<const Block> x) const {
  return run_widest(SumQuadratics{packed_, blocks_, x});
}

}  // namespace wattbridge::physical
