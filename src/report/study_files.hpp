#pragma once

#include <string>
#include <vector>

#include "io/destination.hpp"

namespace wattbridge::report {

/// What `save_study` writes: results.json, results.csv and last report.html.
std::vector<Destination> study_files(const std::string& folder);
/// `texts` are in the order of `study_files`.
void save_study_files(const std::string& folder, const std::vector<std::string>& texts,
                      bool overwrite);

}  // namespace wattbridge::report
