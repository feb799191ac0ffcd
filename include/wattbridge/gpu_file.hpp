#pragma once

#include <string>
#include <string_view>

#include "wattbridge/gpu.hpp"

namespace wattbridge {

/// Reads a JSON file of datasheet values, whose keys are the fields of `Gpu`.
Gpu load_gpu(const std::string& path);

/// The same, to and from text. `origin` names the text in errors.
Gpu gpu_from_text(std::string_view text, const std::string& origin = "GPU");
std::string gpu_file_text(const Gpu& gpu);

}  // namespace wattbridge
