#pragma once

#include <memory>
#include <vector>

#include "live/source.hpp"
#include "measure/board_cut.hpp"

namespace wattbridge {

/// Seconds on a clock that nobody sets.
double steady_seconds();

/// The boards that a sampler reads, and its columns of numbers.
struct SampleLayout {
  std::string host{};
  std::vector<Device> devices{};
  std::vector<std::string> columns{};
};

/// The rows of one time, in far less memory than a table takes.
struct PackedRows {
  double time_s = 0;
  /// By device and then column.
  std::vector<double> values{};
};

/// One opening of a window, as a sampler fills it in.
class WindowSpan {
 public:
  /// With no devices in `layout`, it only keeps the time.
  WindowSpan(std::shared_ptr<const SampleLayout> layout, double sensor_period_s, bool keeps_rows);

  WindowTimes times;
  /// One for each device.
  std::vector<BoardCut> cuts;
  bool is_complete;

  /// Takes each device's latest step of power, and its row.
  void add(std::span<const PowerStep> steps, const std::shared_ptr<const PackedRows>& rows);

  Measurement measurement() const;
  Samples samples() const;

 private:
  void keep(const std::shared_ptr<const PackedRows>& rows);

  std::shared_ptr<const SampleLayout> layout_;
  bool keeps_rows_;
  std::vector<std::shared_ptr<const PackedRows>> rows_;
  double row_spacing_s_ = Seconds(counter_period).count();
  double peak_w_ = missing;  ///< Of all devices at one time.
};

/// Adds a later window of the same name.
void accumulate(Measurement& total, const Measurement& part);

}  // namespace wattbridge
