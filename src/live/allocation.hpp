#pragma once

#include <string>
#include <vector>

#include "live/source.hpp"

namespace wattbridge {

/// The Slurm job that this process runs in, or empty.
std::string batch_job();

/// Those of the node's devices that CUDA_VISIBLE_DEVICES, or else Slurm, gives this process.
/// Throws if that leaves none.
std::vector<Device> allocated_devices(const std::vector<Device>& node);

/// The devices that `names` pick, each an index or a UUID or its start; all if there are no names.
/// Throws if a name picks none or several.
std::vector<Device> named_devices(const std::vector<Device>& devices,
                                  const std::vector<std::string>& names);

bool contains_device(const std::vector<Device>& devices, std::string_view uuid);

}  // namespace wattbridge
