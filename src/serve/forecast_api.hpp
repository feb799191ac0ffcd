#pragma once

#include <string>

#include "serve/http_server.hpp"
#include "wattbridge/forecast.hpp"

namespace wattbridge::serve {

/// Jobs times scenarios, which bounds both the work and the reply.
inline constexpr std::size_t max_forecast_answers = 10'000;

/// Answers POST /v1/forecast with what `forecast --json` prints. `options` holds the daemon's
/// models and part. Throws an error that names the field at fault.
Reply answer_forecast(std::string_view body, ForecastOptions options,
                      std::span<const std::string> own_counters);

}  // namespace wattbridge::serve
