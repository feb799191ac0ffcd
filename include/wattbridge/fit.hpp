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
  std::string verdict{};  ///< What the model can be trusted for, and what to label next.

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
/// With no sources the default method starts from its built-in prior, and it needs no label.
Fit adapt(std::span<const Model> sources, const Samples& samples, const Gpu& gpu,
          const FitOptions& options = {});
Fit adapt(const Model& source, const Samples& samples, const Gpu& gpu,
          const FitOptions& options = {});

/// A model with no samples at all, from the datasheet and the built-in prior, with wide intervals.
/// Of `counters` it reads those that measure activity, and the SM clock.
Model prior_model(const Gpu& gpu, std::span<const std::string> counters);

/// The model to use for samples of `gpu`: `model` itself if it is of that part, and otherwise one
/// carried over with no labels, which has wide intervals.
Model model_for(const Model& model, const Gpu& gpu);

/// The peak of every counter in a calibration run, for `FitOptions::peaks`.
Peaks measure_peaks(const Samples& calibration, const FitOptions& options = {});

struct Encoded {
  Samples table;                      ///< The features, with `workload` and `power_w` if known.
  std::vector<std::string> features;  ///< The counters over their peaks, then the descriptors.
  std::vector<std::string> notes;
};

/// The inputs of the `gated` base, to fit another regressor on. `train` encodes the same samples
/// with the same options in the same way. Throws if the rows are too few to show the peaks.
Encoded encode(const Samples& samples, const Gpu& gpu, const FitOptions& options = {});
/// The same with the counters and peaks of `model`, so that a row encodes alike in any table. It
/// gives one row for each sample.
Encoded encode(const Samples& samples, const Model& model);

}  // namespace wattbridge
