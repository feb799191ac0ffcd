#pragma once

// The two loops that prediction spends its time in. They work on blocks of 16 floats in a fixed
// order, so every processor gets the same result whatever the width of its vectors.

#include <array>
#include <span>
#include <vector>

#include "model/physical/equation.hpp"
#include "numeric/linear_algebra.hpp"

namespace wattbridge::physical {

inline constexpr std::size_t lanes = 16;

struct alignas(lanes * sizeof(float)) Block {
  std::array<float, lanes> values{};
};

constexpr std::size_t blocks_for(std::size_t count) { return (count + lanes - 1) / lanes; }

inline float& element(std::span<Block> blocks, std::size_t index) {
  return blocks[index / lanes].values[index % lanes];
}

/// Where a normalised input lies in the space that similarity is measured in.
float coordinate(InputKind kind, double x);
/// The inverse of `coordinate`, for any input but a state.
double reading_at(InputKind kind, double place);

/// The correlation of the correction at two places. It falls from 1 as they move apart.
double similarity(std::span<const float> a, std::span<const float> b);

/// A smooth function: a weighted sum of the similarities to some centres.
class Surface {
 public:
  Surface() = default;
  /// `centres` has a row for each weight and a column for each of `inputs`.
  Surface(std::vector<std::size_t> inputs, Matrix centres, Vector weights);

  const std::vector<std::size_t>& inputs() const { return inputs_; }
  const Matrix& centres() const { return centres_; }
  const Vector& weights() const { return weights_; }
  std::size_t size() const { return weights_.size(); }

  /// `place` has a coordinate for every input of the model. `similarities`, unless empty, gets
  /// `factor` times the similarity to each centre.
  double evaluate(std::span<const float> place, float factor = 1,
                  std::span<Block> similarities = {}) const;

 private:
  std::vector<std::size_t> inputs_;
  Matrix centres_;
  Vector weights_;
  std::vector<Block> packed_;  ///< For each 16 centres: a block per input, then their weights.
};

/// x' Q x for a symmetric Q.
class QuadraticForm {
 public:
  /// Vectors are taken this many at a time, to share each load of the matrix.
  static constexpr std::size_t batch = 4;

  QuadraticForm() = default;
  /// Row and column k of `matrix` apply to element `slots[k]` of an x of `blocks` blocks.
  QuadraticForm(const Matrix& matrix, std::span<const std::size_t> slots, std::size_t blocks);

  /// `x` holds `batch` vectors, one after the other. Blocks beyond the form's are not read.
  std::array<float, batch> evaluate(std::span<const Block> x) const;

 private:
  std::size_t blocks_ = 0;
  std::vector<Block> packed_;  ///< The lower triangle of blocks, doubled below the diagonal.
};

}  // namespace wattbridge::physical
