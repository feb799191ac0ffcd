#pragma once

#include <string_view>

#include "wattbridge/samples.hpp"

namespace wattbridge {

/// Throws if a column holds an impossible value. Readers check this with file and line; a table
/// built in a program has not been through one.
void check_range(const Samples& samples, std::string_view name);

}  // namespace wattbridge
