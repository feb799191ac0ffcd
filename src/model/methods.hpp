#pragma once

#include <memory>
#include <span>

#include "model/estimator.hpp"
#include "model/training_set.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {

inline constexpr Method default_method = Method::physical;

/// A method's name and its three entry points.
struct MethodTable {
  std::string_view name;
  FittedEstimator (*train)(const TrainingSet& set, const FitOptions& options);
  /// Every source is of this method. There may be none.
  FittedEstimator (*adapt)(std::span<const Model> sources, const TrainingSet& set,
                           const FitOptions& options);
  /// `root` is the whole model file.
  std::shared_ptr<const Estimator> (*load)(const JsonField& root, const ModelInfo& info,
                                           const LoadOptions& options);
};

MethodTable method_table(Method method);
std::vector<std::string> method_names();

}  // namespace wattbridge
