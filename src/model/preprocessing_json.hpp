#pragma once

#include "io/json.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge {

Json preprocessing_to_json(const Preprocessing& preprocessing);
Preprocessing preprocessing_from_json(const JsonField& field);

}  // namespace wattbridge
