#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/groups.hpp"
#include "wattbridge/fit_options.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Checked samples of one GPU, in the form that every method's fitter takes.
struct TrainingSet {
  Gpu gpu;
  std::vector<ModelInput> inputs;
  /// Every usable board row, labelled or not.
  Samples pool;
  /// The rows of `pool` that have a label. There may be none.
  Samples labelled;
  /// What validation holds out together, for each row of `labelled`.
  Groups groups;
  /// The labelled rows as they were before windows averaged them. Empty if none did.
  Samples logged{};
  /// What was done to the rows that prediction must repeat.
  Preprocessing preprocessing;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  std::span<const double> watts() const;
};

/// The column `name` of `set` as an input of a model.
ModelInput describe_input(const std::string& name, double peak, const TrainingSet& set);

/// Chooses the counters, finds their peaks and sets aside what cannot be used, with a note for
/// each. Throws on an impossible value, or if there is no counter.
TrainingSet make_training_set(const Samples& samples, const Gpu& gpu, const FitOptions& options);

}  // namespace wattbridge
