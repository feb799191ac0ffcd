#include "core/duration.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/units.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {

double parse_duration(std::string_view text) {
  constexpr std::string_view number_characters = "0123456789.";
  double seconds = 0;
  std::string_view rest = trim(text);
  do {
    const std::string_view number = rest.substr(0, rest.find_first_not_of(number_characters));
    rest.remove_prefix(number.size());
    const std::string_view unit = rest.substr(0, rest.find_first_of(number_characters));
    rest.remove_prefix(unit.size());

    double value = 0;
    const auto [end, failure] = std::from_chars(number.begin(), number.end(), value);
    const auto scale = unit_scale(Unit::seconds, trim(unit));
    if (scale) seconds += scale->apply(value);
    if (failure != std::errc() || end != number.end() || !scale || !std::isfinite(seconds)) {
      throw UsageError(fmt::format("{} is not a duration", in_quotes(text)),
                       "Give a number and its unit, such as 100ms, 30s, 5m, 1h or 2d");
    }
  } while (!rest.empty());
  return seconds;
}

double parse_signed_duration(std::string_view text) {
  if (text.starts_with('-')) return -parse_duration(text.substr(1));
  return parse_duration(text.substr(text.starts_with('+') ? 1 : 0));
}

std::string format_duration(double seconds) {
  const double size = std::abs(seconds);
  if (size > 0 && size < 0.9995) return fmt::format("{:.3g} ms", seconds * 1000);
  if (size < 120) return fmt::format("{:.3g} s", seconds);
  if (size < 7200) return fmt::format("{:.3g} min", seconds / 60);
  if (size < 172800) return fmt::format("{:.3g} h", seconds / 3600);
  return fmt::format("{:.3g} d", seconds / 86400);
}

}  // namespace wattbridge
