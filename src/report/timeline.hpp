#pragma once

#include "report/html.hpp"
#include "wattbridge/model.hpp"

namespace wattbridge::report {

/// A section on measured and predicted power over time, with a chart for each device. It is empty
/// if the samples have no time.
Html timeline_section(const Samples& samples, const Predictions& predictions);

}  // namespace wattbridge::report
