// A forecast in words, for the terminal and the page.
#pragma once

#include <string>
#include <vector>

#include "wattbridge/forecast.hpp"

namespace wattbridge::forecasting {

/// Sets `recommended` and `advice`.
void recommend(JobForecast& job, const ForecastOptions& options);

/// A heading, then a row for each scenario from the least energy up.
std::vector<std::vector<std::string>> cells_by_energy(const JobForecast& job);

/// Each flag that occurs, with its meaning.
std::vector<std::pair<std::string_view, std::string_view>> explain_flags(const Forecast& forecast);

}  // namespace wattbridge::forecasting
