#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wattbridge/read_options.hpp"

namespace wattbridge {

/// What a text says about time.
struct ParsedTime {
  enum class Kind {
    invalid,
    ambiguous,    ///< Such as 01/02/2026, with no order given.
    zoned,        ///< `seconds` since 1970, UTC.
    local,        ///< `seconds` since 1970 on a clock whose zone is not given.
    time_of_day,  ///< `seconds` since midnight.
  };
  Kind kind = Kind::invalid;
  double seconds = 0;
  /// Set where the date itself shows its order, as 25/12/2026 does.
  std::optional<DateOrder> order{};
};

/// Reads a date, a time or both, as tools and spreadsheets write them. Plain numbers are invalid.
ParsedTime parse_time(std::string_view text, std::optional<DateOrder> order = {});

/// Seconds ahead of UTC from "Z", "UTC", "+02:00", "-0500" or "+2".
std::optional<double> parse_utc_offset(std::string_view text);

/// The power of ten that takes a count of s, ms, µs or ns since 1970 to seconds, if the count is
/// a time from 1998 to 2286.
std::optional<int> epoch_exponent(double count);

/// Rounds to the microsecond, so that a time read back from text is the same number.
double whole_microseconds(double seconds);

/// RFC 3339 in UTC, with 0, 3 or 6 decimals.
std::string format_timestamp(double seconds);
void append_timestamp(std::string& out, double seconds);

/// The value of --since or --until in seconds since 1970: a date and time (UTC unless it has a
/// zone), seconds since 1970, "now", or a duration before now. Throws UsageError.
double parse_moment(std::string_view text, double now);

}  // namespace wattbridge
