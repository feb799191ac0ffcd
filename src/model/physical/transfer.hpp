#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/physical/datasheet_prior.hpp"
#include "model/physical/trend.hpp"

namespace wattbridge::physical {

/// log(fitted / expected from the datasheet), by the name of the coefficient.
using LogOffsets = std::map<std::string, double, std::less<>>;

/// What measuring one GPU passes on. Log offsets are relative, so they carry over to a GPU with
/// another size and other counters.
struct SourcePrior {
  Gpu gpu;
  LogOffsets log_offsets;
  std::vector<std::string> inputs{};  ///< Its counters, which `correction.inputs()` index.
  Surface correction{};               ///< May be empty.
};

struct Prior {
  Trend trend;
  Gaussian belief;  ///< Over the trend's parameters.
};

/// Adds a parameter that is independent of the others.
void append_parameter(Gaussian& belief, double mean, double sd);

/// Moves the datasheet's prior part of the way to each source, further for the same part. How far
/// stays uncertain, so the target's labels decide which sources to believe.
Prior informed_prior(const DatasheetPrior& datasheet, const Gpu& gpu,
                     std::span<const SourcePrior> sources);

/// The sources that ship with the library, from public measurements.
std::span<const SourcePrior> built_in_priors();

}  // namespace wattbridge::physical
