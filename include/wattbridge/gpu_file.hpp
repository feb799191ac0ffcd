#pragma once

#include <string>
#include <string_view>

#include "wattbridge/gpu.hpp"

namespace wattbridge {

/// Reads a JSON file of datasheet values, whose keys are the fields of `Gpu`.
Gpu load_gpu(const std::string& path);

}  // namespace wattbridge
