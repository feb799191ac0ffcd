#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge {

/// Rows in a batch: enough to spread the cost of a call, and few enough to stay in the cache.
inline constexpr std::size_t batch_rows = 2000;

/// Each name once: the schema's columns in the schema's order, then the others by name.
std::vector<std::string> in_table_order(std::vector<std::string> names);

inline bool has_column(std::span<const std::string> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace wattbridge
