#pragma once

#include <algorithm>
#include <limits>
#include <string>

#include "core/time_zone.hpp"
#include "wattbridge/energy.hpp"

namespace wattbridge::energy {

inline constexpr double forever = std::numeric_limits<double>::infinity();

/// From `start_s` up to `end_s`, in seconds since 1970.
struct Period {
  double start_s = -forever;
  double end_s = forever;

  bool holds(double time_s) const { return time_s >= start_s && time_s < end_s; }
  Period within(const Period& other) const {
    return {std::max(start_s, other.start_s), std::min(end_s, other.end_s)};
  }
};

/// The hour, day, week or month of a local clock that holds this moment. Weeks begin on Monday.
Period period_at(double time_s, Every every, const TimeZone& zone);

/// ISO 8601 with the zone's offset.
std::string local_time_text(double time_s, const TimeZone& zone);

}  // namespace wattbridge::energy
