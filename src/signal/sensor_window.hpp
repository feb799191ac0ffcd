#pragma once

#include <string>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// The averaging window and the lag with which changes in the counters best explain changes in
/// power. Both are 0 unless the samples are a time series that clearly shows otherwise.
Preprocessing estimate_sensor(const Samples& samples);

/// "averages over 1 s and lags by 100 ms"
std::string describe_sensor(const Preprocessing& sensor);

}  // namespace wattbridge
