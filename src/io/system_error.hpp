#pragma once

#include <string_view>

#include "wattbridge/error.hpp"

namespace wattbridge {

/// "PATH: cannot ACTION: REASON" for the errno value `code`, with a cure where one is known.
Error file_error(std::string_view path, std::string_view action, int code);

}  // namespace wattbridge
