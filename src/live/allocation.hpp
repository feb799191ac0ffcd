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

/// Of the allocated devices, those of this rank under torchrun, mpirun or srun, so that no two
/// ranks have the same. All if there are no ranks. Throws if a lower rank has this one's.
std::vector<Device> devices_of_rank(const std::vector<Device>& allocated, std::size_t on_node);

/// The devices that `names` pick, each an index, a UUID or its start, or CUDA's such as "cuda:0";
/// all if there are no names. Throws if a name picks none or several.
std::vector<Device> named_devices(const std::vector<Device>& devices,
                                  const std::vector<std::string>& names);

bool contains_device(const std::vector<Device>& devices, std::string_view uuid);

}  // namespace wattbridge
