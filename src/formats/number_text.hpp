#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace wattbridge {

/// Stands for a decimal mark that is not yet known.
inline constexpr char unknown_mark = '?';

/// The common case at speed: up to 15 digits, with `mark` among them or not, times 10^exponent.
/// Fifteen digits are exact in a double, so one division gives the correctly rounded result.
inline bool parse_plain_number(std::string_view cell, char mark, int exponent, double& value) {
  constexpr std::size_t exact_digits = 15;
  if (cell.empty() || cell.size() > exact_digits) return false;
  std::uint64_t digits = 0;
  std::size_t mark_at = 0;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    const auto digit = static_cast<unsigned>(cell[i] - '0');
    if (digit <= 9) {
      digits = digits * 10 + digit;
    } else if (cell[i] == mark && mark != unknown_mark && mark_at == 0 && i > 0) {
      mark_at = i;
    } else {
      return false;
    }
  }
  if (mark_at > 0) exponent -= static_cast<int>(cell.size() - mark_at - 1);
  value = static_cast<double>(static_cast<std::int64_t>(digits));
  if (exponent != 0) value = times_power_of_ten(value, exponent);
  return true;
}

/// A number as people write it: "+1 410", "1.234,5 W", "87.5%", "2e-3", "0x1F".
struct NumberText {
  std::string digits{};  ///< With a sign and a decimal point, and no grouping.
  int exponent = 0;
  std::string_view unit{};  ///< What follows the number.
  /// The decimal mark, if the number leaves no doubt about it.
  char mark = unknown_mark;
  /// Such as "1,234" when the decimal mark is not known.
  bool ambiguous = false;

  double value(const Scale& scale = {}) const;
};

/// Nothing if `cell` does not start with a number, or contradicts the decimal `mark`.
std::optional<NumberText> split_number(std::string_view cell, char mark);

/// What tools write where they have no value: "N/A", "[Not Supported]", "<<<NULL>>>".
bool is_text_placeholder(std::string_view cell);
/// Those, and what only stands for nothing among numbers: "-", "NaN", "null".
bool is_number_placeholder(std::string_view cell);

/// The numbers that DCGM, NVML and AMD SMI give in place of a value. Some are fair byte rates and
/// energies, so ask only about values outside their column's range.
bool is_sentinel(double value);

}  // namespace wattbridge
