#pragma once

#include <span>
#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge {

struct FitSummary {
  ModelInfo info;
  std::vector<std::string> notes;     ///< What was chosen or changed.
  std::vector<std::string> warnings;  ///< Reasons to trust the model less.

  /// A few lines for a person: the rows and counters used, the validated error, and the above.
  std::string report() const;
};

struct Fit {
  Model model;
  FitSummary summary;
};

/// Fits a model of `gpu` from its samples alone. Rows with no `power_w` only inform the peaks.
Fit train(const Samples& samples, const Gpu& gpu, const FitOptions& options = {});

/// Fits a model of `gpu` from a few labels and from models of other GPUs, which stay unchanged.
Fit adapt(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
          const FitOptions& options = {});
Fit adapt(const Model& source, const Samples& samples, const Gpu& gpu,
          const FitOptions& options = {});

/// The peak of every counter in a calibration run, for `FitOptions::peaks`.
Peaks measure_peaks(const Samples& calibration, const FitOptions& options = {});

/// The inputs of the `gated` base for each row, then `workload` and `power_w`: what to train
/// another regressor on. `train` encodes the same samples and options in the same way.
Samples encode(const Samples& samples, const Gpu& gpu, const FitOptions& options = {});

}  // namespace wattbridge
