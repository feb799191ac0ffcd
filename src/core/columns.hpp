#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wattbridge/schema.hpp"

namespace wattbridge {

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

/// Whether a model's input of this name is a counter of the user's own. Models that were stored
/// before the table had `duration_s` may have one of that name.
inline bool is_own_counter(std::string_view name) {
  return name == column::duration || find_column(name) == nullptr;
}

/// Rows in a batch: enough to spread the cost of a call, and few enough to stay in the cache.
inline constexpr std::size_t batch_rows = 2000;

/// Each name once: the schema's columns in the schema's order, then the others by name.
std::vector<std::string> in_table_order(std::vector<std::string> names);

inline bool has_column(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace wattbridge
