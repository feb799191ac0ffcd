#pragma once

#include "cli/attribution_options.hpp"
#include "wattbridge/energy.hpp"

namespace wattbridge::cli {

/// The arguments that `energy` and `report` share.
class EnergyArguments {
 public:
  /// `by_default` completes the help of --by.
  void declare(Options& options, EnergyOptions& energy, const std::string& by_default);
  /// Loads what the arguments name.
  void complete(EnergyOptions& energy) const;

 private:
  AttributionArguments attribution_;
  std::vector<std::string> by_;
};

}  // namespace wattbridge::cli
