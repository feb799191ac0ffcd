#pragma once

#include <span>
#include <vector>

#include "wattbridge/model.hpp"

namespace wattbridge {

/// The rows as they would read if the same work ran at other SM clocks, one for each row. A
/// memory-bound kernel keeps its bandwidth and fills its pipes less as the clock rises, and a
/// compute-bound one does the reverse. Labels and energy are removed, since they no longer hold.
Samples at_clocks(const Samples& samples, std::span<const double> sm_clocks_mhz);

struct CapOptions {
  /// How probable it must be that a row stays within the cap, from 0.5 up to 1. At 0.95 the cap
  /// holds `high_w`, and at 0.5 the prediction itself.
  double confidence = 0.95;
};

/// For each row, the highest whole SM clock at which it stays within `max_w`, among the clocks that
/// `model` was fitted on. It is the lowest of those if none will do, and missing for a row with no
/// prediction. Throws if the model does not read the clock.
std::vector<double> highest_clocks(const Model& model, const Samples& samples, double max_w,
                                   const CapOptions& options = {});

/// Whether the labels of `model` were all taken at about one SM clock, so that how its power
/// changes with the clock comes from the prior and not from this GPU.
bool saw_one_clock(const Model& model);

}  // namespace wattbridge
