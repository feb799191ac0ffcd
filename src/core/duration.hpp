#pragma once

#include <string>
#include <string_view>

namespace wattbridge {

/// Seconds from "250ms", "30s", "5m", "1h30m", "2d" or "1w". Throws UsageError without a unit.
double parse_duration(std::string_view text);

/// The same after an optional sign, as in "-2h".
double parse_signed_duration(std::string_view text);

/// Seconds for a person, to three digits: "50.5 ms", "1 s", "2.5 h".
std::string format_duration(double seconds);

}  // namespace wattbridge
