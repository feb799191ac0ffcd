#pragma once

#include <string_view>

namespace wattbridge {

/// Names of the columns that are not counters, and of the two clocks.
namespace column {
inline constexpr std::string_view timestamp = "timestamp";  ///< Held as seconds since 1970, UTC.
inline constexpr std::string_view elapsed = "elapsed_s";
inline constexpr std::string_view host = "host";
inline constexpr std::string_view gpu = "gpu";
inline constexpr std::string_view device = "device";
inline constexpr std::string_view device_uuid = "device_uuid";
inline constexpr std::string_view slice = "slice";
inline constexpr std::string_view slice_profile = "slice_profile";
inline constexpr std::string_view workload = "workload";
inline constexpr std::string_view run = "run";
inline constexpr std::string_view job = "job";
inline constexpr std::string_view kube_namespace = "namespace";
inline constexpr std::string_view pod = "pod";
inline constexpr std::string_view container = "container";
inline constexpr std::string_view power = "power_w";
inline constexpr std::string_view energy = "energy_j";
inline constexpr std::string_view duration = "duration_s";
inline constexpr std::string_view power_limit = "power_limit_w";
inline constexpr std::string_view throttle_reasons = "throttle_reasons";
inline constexpr std::string_view sm_clock = "sm_clock_mhz";
inline constexpr std::string_view mem_clock = "mem_clock_mhz";
}  // namespace column

}  // namespace wattbridge
