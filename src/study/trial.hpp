#pragma once

#include <optional>

#include "study/shared_fits.hpp"

namespace wattbridge {

/// One draw of labels from one GPU's pool, on which every condition is tried.
class Trial {
 public:
  /// Throws `Gap` if the GPU has no pool. Direct-transfer, Gated and its ablations start from
  /// `usual`.
  Trial(SharedFits& fits, std::size_t gpu, Budget budget, std::size_t repeat,
        BaseRecipe usual = {});

  /// For each test row. Only Gated and Physical have intervals. Throws `Gap`.
  /// The first head chooses lambda and later ones keep it, so an ablation changes one thing.
  Predictions predict(Condition condition);

 private:
  /// The labelled rows of the draw. Throws `Gap` if the budget is too small or too large.
  const TrainingSet& draw();
  std::vector<double> base_watts(const Base& base, const Samples& rows) const;
  /// What a base from other GPUs predicts for rows of this one.
  std::vector<double> transferred_watts(const BaseRecipe& recipe, const Samples& rows) const;
  Predictions base_alone(const Base& base) const;
  Predictions fine_tuned();
  Predictions with_head(const BaseRecipe& recipe, bool gate = true);
  Predictions adapted_physical(std::span<const std::size_t> sources);

  SharedFits& fits_;
  std::size_t index_;
  const StudyGpu& gpu_;
  Budget budget_;
  std::size_t repeat_;
  BaseRecipe usual_;
  std::optional<TrainingSet> draw_;
  std::optional<double> lambda_;
};

}  // namespace wattbridge
