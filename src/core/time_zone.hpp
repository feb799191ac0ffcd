#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wattbridge {

struct ReadOptions;

/// The rules of a local clock. All times are in seconds since 1970, on that clock or in UTC.
class TimeZone {
 public:
  /// A clock that is always this far ahead of UTC.
  explicit TimeZone(double offset_s = 0) : offset_s_(offset_s) {}
  /// A zone of the machine's database, such as "Europe/Berlin". Throws UsageError.
  explicit TimeZone(std::string_view name);

  /// "Europe/Berlin", "UTC+02:00" or "UTC".
  std::string name() const;
  double to_local(double utc) const;
  /// The moments at which the clock shows `local`, in order: two or none where summer time ends or
  /// begins. An abbreviation such as "CEST" keeps only those at which the zone is called that.
  std::vector<double> to_utc(double local, std::string_view abbreviation = {}) const;

 private:
  struct Rules;
  const Rules* rules_ = nullptr;
  double offset_s_ = 0;
};

/// What --time-zone or --utc-offset says, if either was given. Throws UsageError.
std::optional<TimeZone> time_zone_of(const ReadOptions& options);

/// How an input's times were tied to UTC. Those that took their zone from a flag set neither.
struct ZoneUse {
  bool has_zone = false;     ///< Some gave their own zone, or were counts since 1970.
  bool assumed_utc = false;  ///< Some gave none, and were taken as UTC.
};

/// Throws if matching the file `name` to the samples by time would rest on a guessed zone.
void check_zones_match(ZoneUse samples, ZoneUse file, std::string_view name);

}  // namespace wattbridge
