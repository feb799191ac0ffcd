#pragma once

#include <optional>

#include "live/source.hpp"

namespace wattbridge {

/// One row for `rows` of one board: the mean of power and of each counter, and the last of the
/// rest.
Samples mean_row(const Samples& rows);

/// The mean row of the stable window with the most power. Nothing if no window lasts `shortest`, or
/// if the work was done outside the windows, in bursts.
std::optional<Samples> busiest_steady_window(const Samples& rows, Seconds shortest);

}  // namespace wattbridge
