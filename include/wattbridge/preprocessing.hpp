#pragma once

namespace wattbridge {

/// How counters were aligned with the power sensor for fitting. Zero means not at all.
struct Preprocessing {
  double window_s = 0;  ///< The sensor averages over this long.
  double lag_s = 0;     ///< The end of that window is this long before the reading.
};

}  // namespace wattbridge
