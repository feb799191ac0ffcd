#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge::energy {

/// Expands Slurm's notation, such as "gpu[01-03,07],big1". Nothing if it is malformed, or stands
/// for more than 100,000 names.
std::optional<std::vector<std::string>> expand_host_list(std::string_view list);

}  // namespace wattbridge::energy
