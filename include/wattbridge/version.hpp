#pragma once

#include <string_view>

namespace wattbridge {

/// The release of the library, as MAJOR.MINOR.PATCH. Stored formats have versions of their own.
std::string_view version();

}  // namespace wattbridge
