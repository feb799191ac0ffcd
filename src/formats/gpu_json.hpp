#pragma once

#include "io/json.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge {

Json gpu_to_json(const Gpu& gpu);
Gpu gpu_from_json(const JsonField& field);

/// A GPU file's content. `origin` names the text in errors.
Gpu gpu_from_text(std::string_view text, const std::string& origin = "GPU");
std::string gpu_file_text(const Gpu& gpu);

}  // namespace wattbridge
