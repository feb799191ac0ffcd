#include "wattbridge/version.hpp"

namespace wattbridge {

std::string_view version() { return WATTBRIDGE_VERSION; }

}  // namespace wattbridge
