#pragma once

// What a fitted model can still say, now that its labels are gone.

#include <optional>
#include <string>

#include "model/physical/physical_estimator.hpp"
#include "model/training_set.hpp"

namespace wattbridge::physical {

/// Why `source` must not be believed, if its labels cannot have been its board's power.
std::optional<std::string> defect_of(const Model& source);

/// Whether a fit of `set` should go on from `source`, as a model of the same part and counters.
bool can_go_on_from(const Model& source, const TrainingSet& set);

/// The inputs of `source`, with their ranges widened to those of the new labels.
std::vector<ModelInput> widened_inputs(const Model& source, const TrainingSet& set);

/// A prior whose mean is the trend of `earlier`, and is as unsure as the datasheet's. The anchors
/// hold it where `earlier` had labels.
Prior prior_from(const Fitted& earlier, const DatasheetPrior& datasheet);

/// An observation at each centre of `earlier` that agrees with its trend. Each is a group of its
/// own, numbered from `first_group`.
std::vector<Observation> anchors_of(const Fitted& earlier, std::size_t first_group);

/// How far the labels are from what `earlier` predicts, in log(watts).
struct Drift {
  double mean = 0;
  double variance = 0;  ///< About 0, not about the mean.
};

/// None if the labels agree with `earlier` as well as it claims that they should.
Drift measure_drift(const PhysicalEstimator& earlier, InputColumns inputs, const TrainingSet& set);

}  // namespace wattbridge::physical
