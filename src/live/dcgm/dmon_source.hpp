#pragma once

#include <memory>
#include <vector>

#include "live/source.hpp"

namespace wattbridge::dcgm {

/// Reads `devices`, as `discover` gave them, through `dcgmi dmon`, for rows that cover `interval`.
/// A part whose profiling fields cannot be watched gets the plain ones, and a note. Throws if no
/// device can be watched at all.
std::unique_ptr<Source> make_source(const std::vector<Device>& devices, Seconds interval);

}  // namespace wattbridge::dcgm
