#include "model/physical/kernel.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/vector_width.hpp"

namespace wattbridge::physical {
namespace {

// Stored models depend on these. The near scale tells workloads apart; the far one carries trends.
constexpr double near_share = 0.55;
constexpr double near_length = 0.25;
constexpr double far_length = 1.0;
constexpr double clock_weight = 0.7;

constexpr double near_square = near_length * near_length;
constexpr double far_square = far_length * far_length;

// Similarity is the sum of two Cauchy kernels. With u the squared distance plus `near_square`, that
// is amplitude * (u + zero_shift) / (u * (u + pole_shift)): one division and no exponential.
constexpr double amplitude = near_share * near_square + (1 - near_share) * far_square;
constexpr auto pole_shift = static_cast<float>(far_square - near_square);
constexpr auto zero_shift = static_cast<float>(near_share * near_square * pole_shift / amplitude);

// The templates below are forced inline, so that they take the instruction set of their caller.

/// Turns u into the similarity over `amplitude`.
template <class Floats>
[[gnu::always_inline]] inline void fall_off(Floats& u) {
  u = (u + zero_shift) / (u * (u + pole_shift));
}

[[gnu::always_inline]] inline float total(const Block& block) {
  std::array<Floats4, 4> quarters{};
  for (std::size_t k = 0; k < 4; ++k) load(quarters[k], block, 4 * k);
  const Floats4 sums = (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/// A squared distance is |x|² + |c|² - 2 x.c, which takes fewer steps than (x - c)². Both are
/// measured from the centres' median, where little cancels and an unused unit is exactly 0.
struct SumSimilarities {
  const Surface& surface;
  std::span<const float> place;
  float factor;
  std::span<Block> similarities;

  template <class Floats>
  [[gnu::always_inline]] float run() const {
    constexpr std::size_t width = sizeof(Floats) / sizeof(float);
    const std::span<const std::size_t> inputs = surface.inputs();
    const auto x = [&](std::size_t k) { return place[inputs[k]] - surface.origin()[k]; };
    auto own = static_cast<float>(near_square);
    for (std::size_t k = 0; k < inputs.size(); ++k) own += x(k) * x(k);
    const float scale = factor * static_cast<float>(amplitude);

    Block totals;
    for (std::size_t lane = 0; lane < lanes; lane += width) {
      Floats sums{};
      Floats stored{};
      const Block* next = surface.packed().data();
      for (std::size_t block = 0; block < blocks_for(surface.size()); ++block) {
        load(stored, *next++, lane);
        Floats near = own + stored;
        for (std::size_t k = 0; k < inputs.size(); ++k) {
          load(stored, *next++, lane);
          near += x(k) * stored;
        }
        fall_off(near);
        load(stored, *next++, lane);
        sums += near * stored;
        if (!similarities.empty()) store(similarities[block], lane, near * scale);
      }
      store(totals, lane, sums);
    }
    return total(totals) * scale;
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

// The loops for a block of rows have a row in each lane. They keep a partial sum for each lane of
// the loops above and add them up in the same order, so a row gets the same bits either way.

/// to += a * b, in each lane. `b` is a block or one number.
template <class Floats, class Factor>
[[gnu::always_inline]] inline void add_product(Block& to, const Block& a, const Factor& b) {
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < lanes; lane += sizeof(Floats) / sizeof(float)) {
    Floats sum{};
    Floats product{};
    load(sum, to, lane);
    load(product, a, lane);
    if constexpr (std::is_same_v<Factor, Block>) {
      Floats factor{};
      load(factor, b, lane);
      store(to, lane, sum + product * factor);
    } else {
      store(to, lane, sum + product * b);
    }
  }
}

[[gnu::always_inline]] inline Block product_of(const Block& a, const Block& b) {
  Block result;
  for (std::size_t i = 0; i < lanes; ++i) result.values[i] = a.values[i] * b.values[i];
  return result;
}

/// `total` for each row.
[[gnu::always_inline]] inline Block totals(const std::array<Block, lanes>& partial) {
  Block result;
  for (std::size_t row = 0; row < lanes; ++row) {
    const auto quarter = [&](std::size_t k) {
      return (partial[k].values[row] + partial[k + 4].values[row]) +
             (partial[k + 8].values[row] + partial[k + 12].values[row]);
    };
    result.values[row] = (quarter(0) + quarter(2)) + (quarter(1) + quarter(3));
  }
  return result;
}

struct SumSimilaritiesOfRows {
  const Surface& surface;
  const SparseProduct& product;
  std::span<const Block> places;
  Block factors;
  std::span<Block> similarities;
  std::span<Block> x;     ///< Scratch space, for each input.
  std::span<Block> near;  ///< Scratch space, for each centre.

  template <class Floats>
  [[gnu::always_inline]] Block run() const {
    Block own;
    own.values.fill(static_cast<float>(near_square));
    for (std::size_t k = 0; k < x.size(); ++k) {
      Block moved = places[surface.inputs()[k]];
      for (float& value : moved.values) value -= surface.origin()[k];
      add_product<Floats>(own, moved, moved);
      x[k] = moved;
    }
    const auto stored = [packed = surface.packed().data(), stride = x.size() + 2](
                            std::size_t centre, std::size_t k) {
      return packed[centre / lanes * stride + k].values[centre % lanes];
    };
    product.multiply<Floats>(
        x,
        [&](Floats& sum, std::size_t centre, std::size_t lane) {
          load(sum, own, lane);
          sum += stored(centre, 0);
        },
        [out = near.data()](Floats& sum, std::size_t centre, std::size_t lane) {
          fall_off(sum);
          store(out[centre], lane, sum);
        });

    std::array<Block, lanes> partial;
    for (std::size_t i = 0; i < near.size(); ++i) {
      add_product<Floats>(partial[i % lanes], near[i], stored(i, x.size() + 1));
    }
    Block scales = factors;
    for (float& value : scales.values) value *= static_cast<float>(amplitude);
    for (std::size_t i = 0; i < std::min(similarities.size(), near.size()); ++i) {
      similarities[i] = product_of(near[i], scales);
    }
    return product_of(totals(partial), scales);
  }
};

struct SumQuadraticsOfRows {
  const SparseProduct& product;
  std::span<const std::size_t> slots;
  std::span<const Block> x;
  std::span<Block> products;  ///< Scratch space, for each element.

  template <class Floats>
  [[gnu::always_inline]] Block run() const {
    product.multiply<Floats>(
        x, [](Floats&, std::size_t, std::size_t) {},
        [out = products.data()](Floats& sum, std::size_t slot, std::size_t lane) {
          store(out[slot], lane, sum);
        });
    std::array<Block, lanes> partial;
    for (const std::size_t slot : slots)
      add_product<Floats>(partial[slot % lanes], products[slot], x[slot]);
    return totals(partial);
  }
};

std::span<Block> at_least(std::vector<Block>& scratch, std::size_t size) {
  if (scratch.size() < size) scratch.resize(size);
  return scratch;
}

/// Within the usual range of places, so that a stray centre cannot cost the others their precision.
float origin_of(std::span<const double> places) {
  if (places.empty()) return 0;
  Vector sorted(places.begin(), places.end());
  std::ranges::sort(sorted);
  return static_cast<float>(std::clamp(sorted[sorted.size() / 2], 0.0, 1.0));
}

bool is_clock(InputKind kind) {
  return kind == InputKind::core_clock || kind == InputKind::memory_clock;
}

}  // namespace

float coordinate(InputKind kind, double x) {
  if (kind == InputKind::state) return 0;
  if (is_clock(kind)) return static_cast<float>(clock_weight * x);
  // 1% and 5% of a unit are as unlike as 60% and 80%.
  return std::sqrt(static_cast<float>(x));
}

Block coordinates(InputKind kind, std::span<const double, lanes> x) {
  Block places;
  const auto fill = [&](InputKind fixed) {
    for (std::size_t row = 0; row < lanes; ++row) places.values[row] = coordinate(fixed, x[row]);
  };
  // A loop for each kind has no branch, and so becomes vectors.
  if (is_clock(kind)) {
    fill(InputKind::core_clock);
  } else if (kind != InputKind::state) {
    fill(InputKind::unit);
  }
  return places;
}

double reading_at(InputKind kind, double place) {
  return is_clock(kind) ? place / clock_weight : place * place;
}

double similarity(std::span<const float> a, std::span<const float> b) {
  double squared_distance = 0;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const double gap = a[k] - b[k];
    squared_distance += gap * gap;
  }
  const double near = 1 + squared_distance / near_square;
  const double far = 1 + squared_distance / far_square;
  constexpr auto share = static_cast<float>(near_share);
  return (share * far + (1 - share) * near) / (near * far);
}

Surface::Surface(std::vector<std::size_t> inputs, Matrix centres, Vector weights)
    : inputs_(std::move(inputs)), centres_(std::move(centres)), weights_(std::move(weights)) {
  const std::size_t stride = inputs_.size() + 2;
  for (std::size_t k = 0; k < inputs_.size(); ++k) origin_.push_back(origin_of(centres_.column(k)));
  packed_.resize(blocks_for(size()) * stride);
  Matrix factors(inputs_.size(), size());
  for (std::size_t i = 0; i < size(); ++i) {
    const auto set = [&](std::size_t k, double value) {
      packed_[i / lanes * stride + k].values[i % lanes] = static_cast<float>(value);
    };
    double squared_distance = 0;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      const double place = static_cast<float>(centres_(i, k)) - origin_[k];
      squared_distance += place * place;
      factors(k, i) = -2 * place;
      set(1 + k, factors(k, i));
    }
    set(0, squared_distance);
    set(stride - 1, weights_[i]);
  }
  std::vector<std::size_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  product_ = {factors, std::move(all)};
}

double Surface::evaluate(std::span<const float> place, float factor,
                         std::span<Block> similarities) const {
  return run_widest(SumSimilarities{*this, place, factor, similarities});
}

Block Surface::evaluate_rows(std::span<const Block> places, const Block& factors,
                             std::span<Block> similarities, std::vector<Block>& scratch) const {
  const std::span<Block> space = at_least(scratch, inputs_.size() + size());
  return run_widest(SumSimilaritiesOfRows{*this, product_, places, factors, similarities,
                                          space.first(inputs_.size()),
                                          space.subspan(inputs_.size(), size())});
}

QuadraticForm::QuadraticForm(const Matrix& matrix, std::span<const std::size_t> slots,
                             std::size_t blocks)
    : blocks_(blocks), slots_(slots.begin(), slots.end()) {
  std::ranges::sort(slots_);
  Matrix lower(blocks * lanes, blocks * lanes);
  for (std::size_t j = 0; j < slots.size(); ++j) {
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i] >= slots[j]) lower(slots[i], slots[j]) = (i == j ? 1 : 2) * matrix(i, j);
    }
  }
  for (std::size_t first = 0; first < lower.rows(); first += lanes) {
    for (std::size_t row = first; row < lower.rows(); ++row) {
      Block& block = packed_.emplace_back();
      for (std::size_t i = 0; i < lanes; ++i)
        block.values[i] = static_cast<float>(lower(row, first + i));
    }
  }
  product_ = {lower, slots_};
}

std::array<float, QuadraticForm::batch> QuadraticForm::evaluate(std::span<const Block> x) const {
  return run_widest(SumQuadratics{packed_, blocks_, x});
}

Block QuadraticForm::evaluate_rows(std::span<const Block> x, std::vector<Block>& scratch) const {
  return run_widest(SumQuadraticsOfRows{product_, slots_, x, at_least(scratch, x.size())});
}

}  // namespace wattbridge::physical
