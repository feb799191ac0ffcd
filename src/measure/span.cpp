#include "measure/span.hpp"

#include <algorithm>

#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

constexpr std::size_t most_rows = 2048;

void add_joules(EnergyFigures& total, const EnergyFigures& part) {
  for (const auto joules : {&EnergyFigures::energy_j, &EnergyFigures::low_j, &EnergyFigures::high_j,
                            &EnergyFigures::above_idle_j}) {
    total.*joules += part.*joules;
  }
}

void add_later(EnergyFigures& total, const EnergyFigures& part) {
  if (total.seconds == 0) {
    total = part;
    return;
  }
  add_joules(total, part);
  total.seconds += part.seconds;
  total.peak_w = std::fmax(total.peak_w, part.peak_w);
}

}  // namespace

double steady_seconds() {
  return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

WindowSpan::WindowSpan(std::shared_ptr<const SampleLayout> layout, double sensor_period_s,
                       bool keeps_rows)
    : times{.start_s = steady_seconds(), .sensor_period_s = sensor_period_s},
      cuts(layout->devices.size()),
      is_complete(cuts.empty()),
      layout_(std::move(layout)),
      keeps_rows_(keeps_rows) {}

void WindowSpan::add(std::span<const PowerStep> steps,
                     const std::shared_ptr<const PackedRows>& rows) {
  double watts = 0;
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    cuts[k].add(times, steps[k]);
    watts += steps[k].end_w;
  }
  if (rows->time_s <= times.shown_from_s() || steps[0].start_s >= times.shown_until_s()) return;
  peak_w_ = std::fmax(peak_w_, watts);
  if (keeps_rows_) keep(rows);
}

void WindowSpan::keep(const std::shared_ptr<const PackedRows>& rows) {
  const bool is_last = rows->time_s >= times.shown_until_s();
  if (!rows_.empty() && !is_last && rows->time_s - rows_.back()->time_s < row_spacing_s_) return;
  if (rows_.size() == most_rows) {
    for (std::size_t k = 1; k < most_rows / 2; ++k) rows_[k] = rows_[2 * k];
    rows_.resize(most_rows / 2);
    row_spacing_s_ *= 2;
  }
  rows_.push_back(rows);
}

Measurement WindowSpan::measurement() const {
  Measurement all{{.seconds = times.end_s - times.start_s}};
  for (std::size_t k = 0; k < cuts.size(); ++k) {
    const Device& device = layout_->devices[k];
    const EnergyFigures own = cuts[k].figures(times);
    all.devices.push_back({own, device.index, device.uuid, device.name});
    // The boards of a node start and stop together, so their errors add up in full.
    if (k == 0) static_cast<EnergyFigures&>(all) = own;
    if (k > 0) add_joules(all, own);
  }
  all.peak_w = is_missing(all.energy_j) ? missing : std::fmax(peak_w_, all.mean_w());
  return all;
}

Samples WindowSpan::samples() const {
  Samples table;
  const std::size_t width = layout_->columns.size();
  for (const auto& rows : rows_) {
    for (std::size_t k = 0; k < cuts.size(); ++k) {
      DeviceValues values;
      for (std::size_t c = 0; c < width; ++c) {
        const double value = rows->values[k * width + c];
        if (!is_missing(value)) values[layout_->columns[c]] = value;
      }
      if (!values.empty()) append_row(table, layout_->devices[k], values);
    }
  }
  table.add_text(column::host).fill(layout_->host);
  return table;
}

void accumulate(Measurement& total, const Measurement& part) {
  add_later(total, part);
  for (const DeviceFigures& device : part.devices) {
    const auto same = std::ranges::find(total.devices, device.uuid, &DeviceFigures::uuid);
    if (same == total.devices.end()) {
      total.devices.push_back(device);
    } else {
      add_later(*same, device);
    }
  }
}

}  // namespace wattbridge
