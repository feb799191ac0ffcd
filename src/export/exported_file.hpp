#pragma once

#include "io/destination.hpp"

namespace wattbridge {

/// An exported model replaces only an exported model, and so never the user's own C.
Destination export_destination(const std::string& path);

}  // namespace wattbridge
