#pragma once

#include <memory>

#include "core/read_report.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Sets `power_w` of each board's row from `labels`, by time and, where both name it, by device.
/// A row gets the mean of the readings since the row before it, as its counters are such a mean;
/// from a slower meter it gets the value between the readings on either side.
std::unique_ptr<SampleReader> with_labels(std::unique_ptr<SampleReader> source,
                                          const Samples& labels, ZoneUse zone_use,
                                          ReadContext& context);

}  // namespace wattbridge
