#pragma once

#include <string>
#include <vector>

#include "io/destination.hpp"

namespace wattbridge::report {

/// What `save_bill` writes: report.json, tenants.csv, hosts.csv and last report.html.
std::vector<Destination> bill_files(const std::string& folder);

}  // namespace wattbridge::report
