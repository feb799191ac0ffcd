#include <array>
#include <string_view>
#include <utility>

#include "wattbridge/heads.hpp"

namespace wattbridge {

std::string flag_names(Flags flags) {
  constexpr auto known = std::to_array<std::pair<Flags, std::string_view>>({
      {flag::missing_counter, "missing_counter"},
      {flag::out_of_range, "out_of_range"},
      {flag::no_counters, "no_counters"},
      {flag::slice, "slice"},
      {flag::no_labels, "no_labels"},
      {flag::one_clock, "one_clock"},
      {flag::over_power, "over_power"},
      {flag::no_head, "no_head"},
  });
  std::string names;
  for (const auto& [bit, name] : known) {
    if ((flags & bit) != 0) names.append(names.empty() ? "" : ";").append(name);
  }
  return names;
}

}  // namespace wattbridge
