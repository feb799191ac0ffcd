#include "live/dcgm/dmon.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "core/columns.hpp"
#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge::dcgm {
namespace {

using Clock = std::chrono::steady_clock;

/// Starting a profiling watch can take several seconds.
constexpr Seconds start_patience{30};

}  // namespace

std::vector<Dmon::Field> Dmon::fields_for(const Watch& watch) {
  std::vector<Field> fields = {{watch.instant_power ? 157 : 155, column::power},
                               {156, column::energy, 1e-3},
                               {164, column::power_limit},
                               {112, column::throttle_reasons},
                               {203, "gpu_util"},
                               {204, "mem_util"},
                               {100, column::sm_clock},
                               {101, column::mem_clock},
                               {252, "fb_used_mib"},
                               {150, "gpu_temp_c"}};
  const std::vector<Field> profiling = {
      {1001, "gr_active"},     {1002, "sm_active"},       {1003, "sm_occupancy"},
      {1004, "tensor_active"}, {1005, "dram_active"},     {1006, "fp64_active"},
      {1007, "fp32_active"},   {1008, "fp16_active"},     {1009, "pcie_tx_bytes"},
      {1010, "pcie_rx_bytes"}, {1011, "nvlink_tx_bytes"}, {1012, "nvlink_rx_bytes"},
      {1016, "int_active"}};
  std::ranges::copy_if(profiling, std::back_inserter(fields), [&](const Field& field) {
    return std::ranges::count(watch.profiling, field.id) > 0;
  });
  return fields;
}

std::vector<std::string> Dmon::command(const std::vector<Device>& devices) const {
  std::vector<std::string> ids;
  std::ranges::transform(fields_, std::back_inserter(ids),
                         [](const Field& field) { return std::to_string(field.id); });
  std::vector<std::string> indices;
  std::ranges::transform(devices, std::back_inserter(indices), &Device::index);
  return {"dcgmi", "dmon",
          "-e",    join(ids, ","),
          "-i",    join(indices, ","),
          "-d",    fmt::format("{:.0f}", 1000 * period_.count())};
}

Dmon::Dmon(const std::vector<Device>& devices, const Watch& watch, Seconds period)
    : fields_(fields_for(watch)), period_(period), process_({.command = command(devices)}) {
  const auto deadline = Clock::now() + start_patience;
  // The first pass has no profiling values yet.
  const std::size_t rows_wanted = devices.size() * (watch.profiling.empty() ? 1 : 2);
  for (std::size_t rows = 0; rows < rows_wanted;) {
    const std::optional<std::string> line = process_.read_line(deadline - Clock::now());
    if (!line || Clock::now() > deadline) {
      throw Error(process_.output_ended() ? failure() : "dcgmi dmon printed no values");
    }
    accept(*line);
    if (trim(*line).starts_with("GPU ")) ++rows;
  }
}

// It cleans up on SIGINT alone, after its current sleep.
Dmon::~Dmon() { process_.stop(SIGINT, period_ + Seconds(1)); }

Reading Dmon::blank() const {
  Reading reading;
  for (const Field& field : fields_) reading[field.column] = missing;
  return reading;
}

bool Dmon::has_power() const {
  return std::ranges::any_of(
      means_, [](const auto& device) { return device.second.contains(column::power); });
}

void Dmon::drain() {
  while (const std::optional<std::string> line = process_.read_line()) accept(*line);
}

void Dmon::accept(const std::string& line) {
  std::vector<std::string_view> cells = split(trim(line), ' ');
  std::erase(cells, "");
  if (cells.empty() || cells[0].starts_with('#') || lower_case(cells[0]) == "id") return;
  if (cells[0] != "GPU") {
    last_message_ = printable(trim(line));
    return;
  }
  if (cells.size() != fields_.size() + 2) {
    unreadable_rows_ = true;
    return;
  }
  const Device device{.index = std::string(cells[1])};
  Reading reading;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const std::string_view cell = cells[i + 2];
    double value = 0;
    // N/A, and a number that dmon cut short with dots, are missing.
    if (std::from_chars(cell.begin(), cell.end(), value).ptr != cell.end()) continue;
    reading[fields_[i].column] = value * fields_[i].scale;
  }
  drop_false_zeros(device, reading);
  for (const auto& [name, value] : reading) {
    Mean& mean = means_[device.index][name];
    mean = {mean.sum + value, mean.count + 1, value, Clock::now()};
  }
}

/// A multiplexed group that misses its turn reads 0, which would pull the mean down.
void Dmon::drop_false_zeros(const Device& device, Reading& reading) {
  Samples row;
  append_row(row, device, reading);
  row.remove("gpu_util");  // It is high during a copy too, when the zeros are true.
  cleaner_.clean(row, report_);
  std::erase_if(reading, [&](const auto& cell) {
    return row.has(cell.first) && is_missing(row.number_at(cell.first, 0));
  });
}

Reading Dmon::take(const std::string& index) {
  Reading reading;
  for (auto& [name, mean] : means_[index]) {
    if (mean.count > 0 && find_column(name)->role != Role::carried) {
      reading[name] = mean.sum / mean.count;
    } else if (mean.count > 0 || Clock::now() - mean.time < 3 * period_) {
      reading[name] = mean.newest;
    }
    mean.sum = 0;
    mean.count = 0;
  }
  return reading;
}

std::vector<std::string> Dmon::notes() const {
  std::vector<std::string> notes;
  if (unreadable_rows_) notes.emplace_back("left out rows of dcgmi dmon with cells missing");
  if (!report_.notes().empty()) {
    notes.emplace_back("left out zeros that DCGM gave while the GPU was plainly busy");
  }
  if (!failure().empty()) notes.push_back(failure());
  return notes;
}

std::string Dmon::failure() const {
  if (!process_.output_ended()) return {};
  return fmt::format("dcgmi dmon ended: {}", last_message_.empty() ? "no message" : last_message_);
}

}  // namespace wattbridge::dcgm
