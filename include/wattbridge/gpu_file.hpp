#pragma once

#include <string>

#include "wattbridge/gpu.hpp"

namespace wattbridge {

/// Reads a JSON file of datasheet values, whose keys are the fields of `Gpu`.
Gpu load_gpu(const std::string& path);

/// The text of such a file.
std::string gpu_file_text(const Gpu& gpu);

}  // namespace wattbridge
