#pragma once

#include <span>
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
inline constexpr std::string_view power_limit = "power_limit_w";
inline constexpr std::string_view throttle_reasons = "throttle_reasons";
inline constexpr std::string_view sm_clock = "sm_clock_mhz";
inline constexpr std::string_view mem_clock = "mem_clock_mhz";
}  // namespace column

enum class Role {
  time,      ///< When the row was sampled.
  identity,  ///< Where it was sampled and what ran. The only text columns.
  label,     ///< Measured power.
  carried,   ///< Kept, but never a model's input, since it would leak the label.
  counter,   ///< A model's input.
};

enum class Unit {
  text,
  seconds,
  watts,
  joules,
  bit_mask,
  ratio,
  percent,
  bytes_per_second,
  megahertz,
  mebibytes,
  celsius,
};

/// One column of the sample table.
struct ColumnSpec {
  std::string_view name;
  Role role = Role::identity;
  Unit unit = Unit::text;
  /// Values outside [min, max] are impossible.
  double min = 0;
  double max = 0;
  /// What a counter typically reads when its unit is saturated; 0 for clocks and other states.
  double full_scale = 0;
  std::string_view meaning;

  /// Whether this counts work done, unlike a clock, a temperature or memory in use.
  bool is_activity() const { return full_scale > 0; }
};

/// Every column of the sample table, in the order that tables are written.
std::span<const ColumnSpec> schema();

/// The column with exactly this name, or null.
const ColumnSpec* find_column(std::string_view name);

}  // namespace wattbridge
