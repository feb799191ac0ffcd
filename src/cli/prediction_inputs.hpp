#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/model_options.hpp"
#include "cli/read_options.hpp"

namespace wattbridge::cli {

struct PredictionInputs {
  Model model;
  std::unique_ptr<SampleReader> reader;
};

/// MODEL, SAMPLES and --gpu, for the commands that apply one to the other.
class PredictionArguments {
 public:
  void declare_model(Options& options);
  void declare_samples(Options& options) { read_.declare(options); }
  PredictionInputs load() const;

 private:
  ModelArgument model_;
  ReadArguments read_;
  std::optional<std::string> gpu_;
};

}  // namespace wattbridge::cli
