#pragma once

#include <span>
#include <string>
#include <vector>

#include "wattbridge/fit_options.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// The counters that have a value in `samples`: the schema's and the user's own, less those left
/// out. Throws if there are none.
std::vector<std::string> usable_counters(const Samples& samples, const FitOptions& options);

struct Peak {
  double value = 1;
  bool never_ran = false;  ///< So `value` is the unit's full scale, not a measurement.
};

/// The 99th percentile of a counter. For a unit that ran in under 1% of rows it is the maximum,
/// and for one that never ran its full scale, since dividing by a peak near 0 amplifies noise.
Peak find_peak(std::string_view name, std::span<const double> values);

/// The columns of `samples` that `inputs` name, empty where absent.
std::vector<std::span<const double>> columns_of(std::span<const ModelInput> inputs,
                                                const Samples& samples);

std::vector<std::string> names_of(std::span<const ModelInput> inputs);

}  // namespace wattbridge
