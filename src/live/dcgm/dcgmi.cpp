#include "live/dcgm/dcgmi.hpp"

#include <charconv>

#include <fmt/core.h>

#include "core/text.hpp"
#include "io/subprocess.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::dcgm {
namespace {

/// The first two cells of a row of one of dcgmi's tables.
struct Row {
  std::string key;
  std::string value;
};

std::vector<Row> table_from(const std::vector<std::string>& command, std::string_view hint) {
  const CapturedOutput output = capture(command, Seconds(15));
  if (!output.succeeded) {
    std::string_view said = output.lines.empty() ? "no output" : trim(output.lines.front());
    if (said.ends_with('.')) said.remove_suffix(1);
    throw Error(fmt::format("{} failed: {}", join(command, " "), printable(said)), hint);
  }
  std::vector<Row> rows;
  for (const std::string& line : output.lines) {
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() > 3)
      rows.push_back({std::string(trim(cells[1])), std::string(trim(cells[2]))});
  }
  return rows;
}

}  // namespace

std::vector<Device> discover() {
  if (!find_program("dcgmi")) {
    throw Error("dcgmi is not on the PATH", "Install NVIDIA's package datacenter-gpu-manager");
  }
  constexpr std::string_view name_label = "Name: ";
  constexpr std::string_view uuid_label = "Device UUID: ";
  std::vector<Device> devices;
  Device device;
  for (const Row& row : table_from({"dcgmi", "discovery", "-l"},
                                   "Start the host engine: sudo systemctl start nvidia-dcgm")) {
    if (row.value.starts_with(name_label)) {
      device = {.index = row.key, .name = row.value.substr(name_label.size())};
      if (device.name.starts_with("<<<")) device.name.clear();  // DCGM's blank.
    } else if (row.value.starts_with(uuid_label)) {
      device.uuid = row.value.substr(uuid_label.size());
      devices.push_back(device);
    }
  }
  if (devices.empty())
    throw Error("DCGM manages no GPU", "Check that dcgmi discovery -l lists one");
  return devices;
}

std::vector<int> profiling_fields(const Device& device) {
  std::vector<int> ids;
  for (const Row& row : table_from({"dcgmi", "profile", "-l", "-i", device.index},
                                   "Profiling needs a data-centre GPU, and from DCGM 4 the package "
                                   "datacenter-gpu-manager-4-proprietary")) {
    int id = 0;
    std::from_chars(row.value.data(), row.value.data() + row.value.size(), id);
    if (id != 0) ids.push_back(id);
  }
  return ids;
}

}  // namespace wattbridge::dcgm
