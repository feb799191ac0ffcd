#pragma once

#include <vector>

#include "model/training_set.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge {

/// The inputs of the `gated` base as they were fitted to one GPU's samples, to apply to any others.
struct CounterEncoding {
  std::vector<ModelInput> inputs;  ///< Only each one's name, peak and minimum are read.
  std::vector<double> fills;       ///< For each input, what stands in for a missing value.

  /// Throws if a peak that is not `given` would come from too few rows.
  static CounterEncoding of(const TrainingSet& set, const Peaks& given);
  static CounterEncoding of(const Model& model);

  /// A column for each counter over its peak, then one for each descriptor of `gpu`.
  Encoded apply(const Samples& samples, const Gpu& gpu) const;
};

}  // namespace wattbridge
