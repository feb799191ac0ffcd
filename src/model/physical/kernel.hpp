#pragma once

// The two loops that prediction spends its time in. They work on blocks of 16 floats in a fixed
// order, so every processor gets the same result whatever the width of its vectors. Each has
// a second form for 16 rows at once, which is faster and gives every row the same bits.

#include <array>
#include <span>
#include <vector>

#include "model/physical/sparse_product.hpp"
#include "numeric/linear_algebra.hpp"

namespace wattbridge::physical {

/// Where a normalised input lies in the space that similarity is measured in.
float coordinate(InputKind kind, double x);
Block coordinates(InputKind kind, std::span<const double, lanes> x);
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
  /// The same with a row in each lane, so `places` has a block for each input. `similarities` has
  /// one for each of the first centres, in whole multiples of `lanes`.
  Block evaluate_rows(std::span<const Block> places, const Block& factors,
                      std::span<Block> similarities, std::vector<Block>& scratch) const;

  /// What places are measured from, along each of `inputs`.
  std::span<const float> origin() const { return origin_; }
  /// For each 16 centres: their squared distances from the origin, -2 times their places along
  /// each input, and their weights.
  std::span<const Block> packed() const { return packed_; }

 private:
  std::vector<std::size_t> inputs_;
  Matrix centres_;
  Vector weights_;
  std::vector<float> origin_;
  SparseProduct product_;
  std::vector<Block> packed_;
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
  /// With a vector in each lane, so `x` has a block for each element.
  Block evaluate_rows(std::span<const Block> x, std::vector<Block>& scratch) const;

  std::size_t blocks() const { return blocks_; }
  /// The lower triangle, in columns of blocks, and doubled below the diagonal.
  std::span<const Block> packed() const { return packed_; }

 private:
  std::size_t blocks_ = 0;
  std::vector<std::size_t> slots_;  ///< Ascending.
  SparseProduct product_;
  std::vector<Block> packed_;
};

}  // namespace wattbridge::physical
