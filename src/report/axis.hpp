#pragma once

#include <vector>

namespace wattbridge::report {

struct Axis {
  double low = 0;
  double high = 1;
  std::vector<double> ticks{};
  bool logarithmic = false;

  /// A linear axis that covers the range and ends on round numbers. The range may be empty.
  static Axis covering(double low, double high);
  /// A logarithmic axis with a tick at each of some positive values.
  static Axis at(std::vector<double> values);

  /// Where a value lies, from 0 at the low end to 100 at the high end, and never beyond.
  double percent(double value) const;
};

}  // namespace wattbridge::report
