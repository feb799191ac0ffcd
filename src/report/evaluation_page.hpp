#pragma once

#include <string>

#include "wattbridge/model.hpp"

namespace wattbridge::report {

std::string evaluation_page(const Model& model, const Samples& samples);

}  // namespace wattbridge::report
