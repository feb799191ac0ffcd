#include "live/allocation.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include <fmt/core.h>

#include "core/text.hpp"
#include "live/cuda_driver.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

bool is_named(const Device& device, std::string_view name) {
  return name == device.index || (name.starts_with("GPU-") && device.uuid.starts_with(name));
}

template <class Name>
std::vector<Device> matching(std::vector<Device> devices, const std::vector<Name>& names) {
  std::erase_if(devices, [&](const Device& device) {
    return std::ranges::none_of(names, [&](const Name& name) { return is_named(device, name); });
  });
  return devices;
}

std::vector<Device> visible_to_cuda(const std::vector<Device>& node, std::string_view list) {
  std::vector<Device> literal = matching(node, split(list, ','));
  const bool by_uuid = list.starts_with("GPU-");
  if (by_uuid || literal.size() == node.size()) return literal;
  // CUDA's indices are not NVML's: it puts the fastest first, and counts only what it may open.
  const std::optional<std::vector<std::string>> uuids = cuda_device_uuids();
  return uuids ? matching(node, *uuids) : literal;
}

std::vector<Device> given_by_slurm(const std::vector<Device>& node) {
  const std::string list =
      variable("SLURM_STEP_GPUS").value_or(variable("SLURM_JOB_GPUS").value_or(""));
  if (list.empty()) return {};
  // These are indices on the whole node. If a cgroup hides the others, what we see is ours.
  const std::vector<std::string_view> indices = split(list, ',');
  return indices.size() == node.size() ? node : matching(node, indices);
}

}  // namespace

std::string batch_job() { return variable("SLURM_JOB_ID").value_or(""); }

std::vector<Device> allocated_devices(const std::vector<Device>& node) {
  if (const std::optional<std::string> list = variable("CUDA_VISIBLE_DEVICES")) {
    std::vector<Device> visible = visible_to_cuda(node, *list);
    if (!visible.empty()) return visible;
    throw Error(fmt::format("CUDA_VISIBLE_DEVICES is {}, which leaves no GPU", in_quotes(*list)),
                "Ask the scheduler for a GPU, or set it to a UUID from nvidia-smi -L");
  }
  if (batch_job().empty()) return node;
  std::vector<Device> given = given_by_slurm(node);
  if (!given.empty()) return given;
  throw Error(
      fmt::format("Slurm job {} was given no GPU on this node", printable(batch_job())),
      "Submit it with --gpus=1. Where Slurm does not manage GPUs, set CUDA_VISIBLE_DEVICES");
}

std::vector<Device> named_devices(const std::vector<Device>& devices,
                                  const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const std::size_t matches = matching(devices, std::vector{name}).size();
    if (matches == 1) continue;
    std::vector<std::string> choices;
    choices.reserve(devices.size());
    for (const Device& device : devices) {
      choices.push_back(fmt::format("{} ({})", device.index, printable(device.uuid)));
    }
    throw Error(fmt::format("--device {} matches {} of the devices that this process may use",
                            in_quotes(name), matches == 0 ? "none" : "several"),
                "Choose from " + join(choices));
  }
  return names.empty() ? devices : matching(devices, names);
}

bool contains_device(const std::vector<Device>& devices, std::string_view uuid) {
  return std::ranges::find(devices, uuid, &Device::uuid) != devices.end();
}

}  // namespace wattbridge
