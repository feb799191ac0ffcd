#include "energy/calendar.hpp"

#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "core/timestamp.hpp"

namespace wattbridge::energy {
namespace {

namespace chrono = std::chrono;

constexpr double hour_s = 3600;

double midnight(chrono::sys_days day, const TimeZone& zone) {
  const auto local = static_cast<double>(chrono::sys_seconds(day).time_since_epoch().count());
  // Some zones begin summer time at midnight, and the day then starts later.
  for (double later = 0;; later += hour_s / 2) {
    if (const auto moments = zone.to_utc(local + later); !moments.empty()) return moments.front();
  }
}

}  // namespace

Period period_at(double time_s, Every every, const TimeZone& zone) {
  if (every == Every::whole) return {};
  const double second = std::floor(time_s);
  const double local = zone.to_local(second);
  if (every == Every::hour) {
    const double start_s = second - std::fmod(local, hour_s);
    return {start_s, start_s + hour_s};
  }
  auto first =
      chrono::floor<chrono::days>(chrono::sys_seconds(chrono::seconds(std::llround(local))));
  chrono::sys_days next = first + chrono::days(1);
  if (every == Every::week) {
    first -= chrono::weekday(first) - chrono::Monday;
    next = first + chrono::weeks(1);
  } else if (every == Every::month) {
    const chrono::year_month_day date(first);
    first = date.year() / date.month() / 1;
    next = (date.year() / date.month() + chrono::months(1)) / 1;
  }
  // Where clocks go back across midnight, the old date shows once more.
  const double end_s = midnight(next, zone);
  if (end_s <= time_s) return period_at(time_s + hour_s, every, zone);
  return {midnight(first, zone), end_s};
}

std::string local_time_text(double time_s, const TimeZone& zone) {
  const auto minutes = std::lround((zone.to_local(time_s) - time_s) / 60);
  std::string text = format_timestamp(zone.to_local(time_s));
  text.pop_back();
  return fmt::format("{}{}{:02}:{:02}", text, minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
}

}  // namespace wattbridge::energy
