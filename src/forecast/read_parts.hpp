#pragma once

#include "read/input_reader.hpp"
#include "wattbridge/forecast.hpp"

namespace wattbridge::forecasting {

/// All the rows of `reader`. Those of X.csv are named after the part in X.json beside it, and its
/// datasheet goes into `options.parts`.
Samples collect_with_parts(InputReader& reader, ForecastOptions& options);

}  // namespace wattbridge::forecasting
