#pragma once

#include "model/gated/packed_forest.hpp"
#include "model/gated/regressor.hpp"
#include "model/gated/tree.hpp"

namespace wattbridge::gated {

/// What takes a split's default direction. The trees that we fit have no use for it.
struct MissingValues {
  bool gaps = false;  ///< A missing counter, in place of its mean.
  bool zeros = false;

  bool any() const { return gaps || zeros; }
};

/// Boosted trees as plain arrays. Like XGBoost it compares and sums in single precision.
class TreeEnsemble : public Regressor {
 public:
  TreeEnsemble(float offset, std::vector<Tree> trees, MissingValues missing_values = {});
  static TreeEnsemble from_json(const JsonField& field, std::size_t feature_count);

  float offset() const { return offset_; }
  const std::vector<Tree>& trees() const { return trees_; }
  const MissingValues& missing_values() const { return missing_values_; }

  std::vector<double> predict(const Matrix& features) const override;
  bool takes_gaps() const override { return missing_values_.gaps; }
  Json to_json() const override;
  std::string describe() const override;

 private:
  float offset_;
  std::vector<Tree> trees_;
  MissingValues missing_values_;
  std::optional<PackedForest> packed_;
};

}  // namespace wattbridge::gated
