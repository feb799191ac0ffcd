#include "live/allocation.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <optional>

#include <fmt/core.h>
#include <unistd.h>

#include "core/text.hpp"
#include "live/cuda_driver.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

/// The whole number that `text` starts with.
std::optional<std::size_t> leading_number(std::string_view text) {
  std::size_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc()) return {};
  return number;
}

std::optional<std::size_t> number_in(const char* name) {
  return leading_number(variable(name).value_or(""));
}

bool is_named(const Device& device, std::string_view name) {
  if (name.starts_with("cuda:")) {
    const auto uuids = cuda_device_uuids().value_or(std::vector<std::string>());
    const std::size_t ordinal = leading_number(name.substr(5)).value_or(uuids.size());
    return ordinal < uuids.size() && uuids[ordinal] == device.uuid;
  }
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

/// From a list with an entry for each node, in which "4(x2),3" stands for "4,4,3".
std::optional<std::size_t> slurm_tasks_on_node() {
  const std::string list = variable("SLURM_STEP_TASKS_PER_NODE").value_or("");
  std::size_t node = number_in("SLURM_NODEID").value_or(0);
  for (const std::string_view entry : split(list, ',')) {
    const std::size_t mark = entry.find('x');
    const std::size_t nodes =
        mark == entry.npos ? 1 : leading_number(entry.substr(mark + 1)).value_or(1);
    if (node < nodes) return leading_number(entry);
    node -= nodes;
  }
  return {};
}

/// Whether the launcher had the same CUDA_VISIBLE_DEVICES, and so gave it to all its ranks.
bool inherits_visible_devices() {
  const std::string own = "CUDA_VISIBLE_DEVICES=" + variable("CUDA_VISIBLE_DEVICES").value_or("");
  std::ifstream launcher(fmt::format("/proc/{}/environ", getppid()));
  for (std::string setting; std::getline(launcher, setting, '\0');) {
    if (setting == own) return true;
  }
  return false;
}

bool slurm_binds_gpus() {
  const auto names_gpus = [](const char* name) {
    return variable(name).value_or("").find("gpu") != std::string::npos;
  };
  if (const auto binding = variable("SLURM_GPU_BIND")) return !binding->ends_with("none");
  return variable("SLURM_GPUS_PER_TASK") || names_gpus("SLURM_TRES_PER_TASK") ||
         names_gpus("SLURM_TRES_BIND");
}

/// This process's number among those of its launcher on this node, if there are several and they
/// have not been given devices of their own.
std::optional<std::size_t> local_rank(std::size_t visible, std::size_t on_node) {
  // A rank that sees one of several devices was given it, by its launcher or by itself.
  if (visible == 1 && on_node > 1 && !inherits_visible_devices()) return {};
  for (const auto& [rank, ranks] : {std::pair{"LOCAL_RANK", "LOCAL_WORLD_SIZE"},
                                    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}}) {
    if (number_in(rank)) return number_in(ranks) == 1U ? std::nullopt : number_in(rank);
  }
  if (slurm_binds_gpus() || slurm_tasks_on_node().value_or(1) == 1) return {};
  return number_in("SLURM_LOCALID");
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

std::vector<Device> devices_of_rank(const std::vector<Device>& allocated, std::size_t on_node) {
  const std::optional<std::size_t> rank = local_rank(allocated.size(), on_node);
  if (!rank) return allocated;
  if (*rank >= allocated.size()) {
    throw Error(fmt::format("local rank {} shares a GPU that a lower rank measures", *rank),
                "To count it twice, name it in devices");
  }
  if (allocated.size() == 1) return allocated;
  const std::vector<Device> own = matching(allocated, std::vector{fmt::format("cuda:{}", *rank)});
  return own.empty() ? std::vector{allocated[*rank]} : own;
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
    throw Error(fmt::format("device {} matches {} of the devices that this process may use",
                            in_quotes(name), matches == 0 ? "none" : "several"),
                "Choose from " + join(choices));
  }
  return names.empty() ? devices : matching(devices, names);
}

bool contains_device(const std::vector<Device>& devices, std::string_view uuid) {
  return std::ranges::find(devices, uuid, &Device::uuid) != devices.end();
}

}  // namespace wattbridge
