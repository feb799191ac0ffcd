#pragma once

#include <memory>

#include "core/read_report.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Gives `elapsed_s` to a log with no times, from the interval in the options. With none it is
/// recovered from the first 10 s, as the rise of `energy_j` over the sum of `power_w`.
std::unique_ptr<SampleReader> with_inferred_times(std::unique_ptr<SampleReader> source,
                                                  bool batch_is_scrape, ReadContext& context);

}  // namespace wattbridge
