#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string_view>

#include "core/columns.hpp"

namespace wattbridge {

/// value × 10^exponent, rounded once where the power of ten is exact.
inline double times_power_of_ten(double value, int exponent) {
  static constexpr auto powers =
      std::to_array({1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                     1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22});
  const auto size = static_cast<std::size_t>(std::abs(exponent));
  const double power = size < powers.size() ? powers[size] : std::pow(10.0, size);
  return exponent < 0 ? value / power : value * power;
}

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
