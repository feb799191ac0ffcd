#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cli/read_options.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge::cli {

struct FitInputs {
  Samples samples;
  Gpu gpu;
  FitOptions options;
};

/// The arguments of every command that takes one GPU's samples to fit on.
class FitArguments {
 public:
  /// Declares --gpu, the choice of counters, and the samples with their reading options.
  /// It starts new sections of help, so it comes after the command's own options.
  void declare(Options& options);
  /// Declares --method and --seed.
  void declare_method(Options& options);

  FitOptions& options() { return options_; }

  /// Reads the samples and prints the reader's notes.
  FitInputs load() const;
  /// The same, where `model` has settled the part, the counters and their peaks.
  Samples load_for(const Model& model) const;

 private:
  ReadArguments read_;
  std::optional<std::string> gpu_;
  std::vector<std::string> peak_files_;
  FitOptions options_;
  bool no_align_ = false;
  bool no_windows_ = false;
};

}  // namespace wattbridge::cli
