#pragma once

#include <string>

#include "study/results.hpp"

namespace wattbridge::report {

std::string study_page(const StudyResults& results);

}  // namespace wattbridge::report
