#include "live/source.hpp"

#include <algorithm>

#include "core/columns.hpp"

namespace wattbridge {

void append_row(Samples& rows, const Device& device, const DeviceValues& values) {
  const std::size_t row = rows.size();
  rows.resize(row + 1);
  rows.add_text(column::gpu).set(row, device.name);
  rows.add_text(column::device).set(row, device.index);
  rows.add_text(column::device_uuid).set(row, device.uuid);
  for (const auto& [name, value] : values) rows.add_numbers(name)[row] = value;
}

std::vector<std::string> columns_of(const DeviceValues& values) {
  Samples row;
  append_row(row, {}, values);
  return row.column_names();
}

bool has_pipe_counters(const std::vector<std::string>& columns) {
  return std::ranges::any_of(columns, [](const std::string& name) {
    const ColumnSpec* spec = find_column(name);
    return spec != nullptr && spec->unit == Unit::ratio;
  });
}

}  // namespace wattbridge
