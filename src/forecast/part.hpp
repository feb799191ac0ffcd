#pragma once

#include <deque>

#include "model/roofline.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::forecasting {

/// What a part's datasheet says of its speed and power at any SM clock.
struct Part {
  explicit Part(Gpu datasheet);

  /// Widens the known ranges to a setting that a board has taken. Either may be missing.
  void accept(double clock_mhz, double limit_w);

  /// The square of the core voltage, over that at the boost clock.
  double voltage_squared(double clock_mhz) const;
  /// The draw with the clocks running and no work.
  double idle_w(double clock_mhz) const;
  /// SM cycles for each byte of bandwidth, over those of a V100.
  double machine_balance() const;

  Gpu gpu;
  double boost_mhz;
  double top_mhz;  ///< The clock that it runs at when nothing holds it back.
  double lowest_mhz;
  double memory_w;         ///< What using the whole bandwidth adds.
  PerPipe tflops_per_mhz;  ///< Missing where the datasheet lacks a rate.
};

/// One `Part` for each datasheet, so that parts are compared by address.
class Parts {
 public:
  Part& operator[](const Gpu& gpu);

 private:
  std::deque<Part> parts_;
};

/// Where a job runs. A missing clock or limit is the one that it was logged with.
struct Setting {
  const Part* part = nullptr;
  double clock_mhz = missing;  ///< The highest that is allowed.
  double limit_w = missing;
};

}  // namespace wattbridge::forecasting
