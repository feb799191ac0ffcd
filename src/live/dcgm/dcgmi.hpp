#pragma once

#include <string>
#include <vector>

#include "live/source.hpp"

namespace wattbridge::dcgm {

/// Every GPU that the host engine manages, indexed by DCGM's own ids. Throws, with the cause and
/// its cure, if dcgmi is absent or reaches no host engine.
std::vector<Device> discover();

/// The ids of the profiling fields that a GPU supports. Throws if it supports none.
std::vector<int> profiling_fields(const Device& device);

}  // namespace wattbridge::dcgm
