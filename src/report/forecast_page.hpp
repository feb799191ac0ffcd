#pragma once

#include <string>

#include "wattbridge/forecast.hpp"

namespace wattbridge::report {

/// One HTML page with each job's chart of energy against time, its table and its advice.
std::string forecast_page(const Forecast& forecast);

}  // namespace wattbridge::report
