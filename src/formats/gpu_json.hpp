#pragma once

#include "io/json.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge {

Json gpu_to_json(const Gpu& gpu);
Gpu gpu_from_json(const JsonField& field);

}  // namespace wattbridge
