#pragma once

#include <memory>

#include "live/nvml/board.hpp"
#include "live/source.hpp"

namespace wattbridge::nvml {

/// Reads the boards directly. It needs only the driver, and no privileges.
std::unique_ptr<Source> make_source(NvmlDevices boards, bool with_processes = false);

}  // namespace wattbridge::nvml
