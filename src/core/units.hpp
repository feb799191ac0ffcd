#pragma once

#include <optional>
#include <string_view>

#include "wattbridge/schema.hpp"

namespace wattbridge {

/// value × 10^exponent, rounded once where the power of ten is exact.
double times_power_of_ten(double value, int exponent);

/// Takes a log's unit to the sample table's. The power of ten stands apart so that it can be
/// applied to the digits as written: 6.47% then gives the very number that 0.0647 does.
struct Scale {
  int exponent = 0;
  double factor = 1;
  double offset = 0;

  double apply(double value) const { return times_power_of_ten(value, exponent) * factor + offset; }
  bool operator==(const Scale&) const = default;
};

/// The scale from a unit as people spell it ("%", "mW", "MB/s", "°C") to `target`, if it is one.
std::optional<Scale> unit_scale(Unit target, std::string_view spelling);

/// The usual spellings, for a message: "W, mW, uW or kW".
std::string_view unit_choices(Unit target);

}  // namespace wattbridge
