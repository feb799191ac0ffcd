#pragma once

#include <string>

namespace wattbridge {

/// Takes the warnings that have no result to travel with. The command line and the Python module
/// each set it once, as they start.
inline void (*warning_sink)(const std::string& message) = [](const std::string&) {};

}  // namespace wattbridge
