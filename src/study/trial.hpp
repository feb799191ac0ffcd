#pragma once

#include <optional>

#include "study/shared_fits.hpp"

namespace wattbridge {

/// One draw of labels from one GPU's pool, on which every condition is tried.
class Trial {
 public:
  /// Throws `Gap` if the GPU has no pool.
  Trial(SharedFits& fits, std::size_t gpu, Budget budget, std::size_t repeat);

  /// For each test row. Only Gated and Physical have intervals. Throws `Gap`.
  /// The first head chooses lambda and later ones keep it, so an ablation changes one thing.
  Predictions predict(Condition condition);

 private:
  struct GatedRecipe {
    BaseRecipe base{};
    bool gate = true;
    bool scale_base = false;
  };

  /// The labelled rows of the draw. Throws `Gap` if the budget is too small or too large.
  const TrainingSet& draw();
  std::vector<double> base_watts(const Base& base, const Samples& rows) const;
  Predictions base_alone(const Base& base) const;
  Predictions fine_tuned();
  Predictions with_head(const GatedRecipe& recipe);
  Predictions adapted_physical(std::span<const std::size_t> sources);

  SharedFits& fits_;
  std::size_t index_;
  const StudyGpu& gpu_;
  Budget budget_;
  std::size_t repeat_;
  std::optional<TrainingSet> draw_;
  std::optional<double> lambda_;
};

}  // namespace wattbridge
