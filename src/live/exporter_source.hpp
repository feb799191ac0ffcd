#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "live/source.hpp"

namespace wattbridge {

/// The page of the exporter at a URL. Throws if there is none.
using Fetch = std::function<std::string(const std::string& url)>;

/// Picks devices out of those that a source has. It may throw.
using DeviceFilter = std::function<std::vector<Device>(const std::vector<Device>&)>;

/// Reads a dcgm-exporter. It collects at its own pace, every 30 s by default, so a page that has
/// not changed gives no rows.
std::unique_ptr<Source> make_exporter_source(const std::string& url, Fetch fetch,
                                             const DeviceFilter& filter);

/// The default address of a dcgm-exporter if one is among the processes under `proc`. No port is
/// tried on a guess.
std::optional<std::string> running_exporter(const std::string& proc = "/proc");

}  // namespace wattbridge
