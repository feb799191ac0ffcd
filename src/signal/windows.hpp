#pragma once

#include <span>
#include <vector>

#include "wattbridge/samples.hpp"

namespace wattbridge {

struct WindowOptions {
  double min_s = 0.5;
  double max_s = 5;
  /// How far power may stray within a stable window, as a share of its mean.
  double tolerance = 0.05;
};

/// Consecutive rows of one board, run and workload.
struct RowWindow {
  std::vector<std::size_t> rows;
  /// At least `min_s` long, with power and counters that hold still.
  bool stable = false;
};

/// Puts every row of a board that has a time in one window. Stable stretches make windows of up to
/// `max_s`, and the changes between them windows of `min_s`.
std::vector<RowWindow> cut_windows(const Samples& samples, const WindowOptions& options = {});

/// One row for each window: the means of power and the counters, and the rest from its last row.
/// Where some rows have a label, only they count.
Samples window_means(const Samples& samples, std::span<const RowWindow> windows);

/// The means of the stable windows alone.
Samples stable_windows(const Samples& samples, const WindowOptions& options = {});

}  // namespace wattbridge
