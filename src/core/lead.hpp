// A recording's first rows are stamped one interval after it began. Two columns say what came
// before them, so that the file holds all of its energy.
#pragma once

#include <string_view>

namespace wattbridge::column {

inline constexpr std::string_view lead_time = "lead_s";
inline constexpr std::string_view lead_energy = "lead_j";

}  // namespace wattbridge::column
