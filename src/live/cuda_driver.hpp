#pragma once

#include <optional>
#include <string>
#include <vector>

namespace wattbridge {

/// The UUIDs of the boards that CUDA shows this process; for a MIG slice, its board's. Nothing if
/// the driver's CUDA library is absent or fails. No context is made on any GPU.
std::optional<std::vector<std::string>> cuda_device_uuids();

}  // namespace wattbridge
