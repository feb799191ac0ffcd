#pragma once

#include <string>
#include <vector>

#include "cli/read_options.hpp"
#include "wattbridge/study.hpp"

namespace wattbridge::cli {

/// The arguments that name a study's GPUs and their samples.
class PlatformArguments {
 public:
  /// It starts new sections of help, so it comes after the command's own options.
  void declare(Options& options, std::vector<std::string>& extra_counters);

  struct Loaded {
    std::vector<Platform> sources;
    std::vector<Platform> targets;
  };
  /// Reads the samples and prints the readers' notes.
  Loaded load(const std::vector<std::string>& extra_counters) const;

 private:
  struct Side {
    std::string option;
    std::vector<std::string> paths{};
    std::vector<std::string> gpus{};
  };

  Samples read(const std::string& path, const std::vector<std::string>& extra_counters) const;
  std::vector<Platform> load(const Side& side,
                             const std::vector<std::string>& extra_counters) const;

  Side sources_{"--source"};
  Side targets_{"--target"};
  std::vector<std::string> calibrations_;
  ReadArguments read_;
};

}  // namespace wattbridge::cli
