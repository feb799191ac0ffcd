#include "core/time_zone.hpp"

#include <chrono>
#include <cmath>

#include <date/tz.h>
#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/read_options.hpp"

namespace wattbridge {
namespace {

std::chrono::seconds whole(double seconds) {
  return std::chrono::seconds(std::llround(std::floor(seconds)));
}

double offset_of(const date::sys_info& period) {
  return static_cast<double>(period.offset.count());
}

}  // namespace

TimeZone::TimeZone(std::string_view name) {
  try {
    rules_ = date::locate_zone(std::string(name));
  } catch (const std::runtime_error&) {
    throw UsageError(fmt::format("--time-zone: {} is no zone known here", in_quotes(name)),
                     "Write it like Europe/Berlin. The names come from the package tzdata");
  }
}

std::string TimeZone::name() const {
  if (rules_ != nullptr) return rules_->name();
  if (offset_s_ == 0) return "UTC";
  const long minutes = std::lround(std::abs(offset_s_) / 60);
  return fmt::format("UTC{}{:02}:{:02}", offset_s_ < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

double TimeZone::to_local(double utc) const {
  if (rules_ == nullptr) return utc + offset_s_;
  return utc + offset_of(rules_->get_info(date::sys_seconds(whole(utc))));
}

std::vector<double> TimeZone::to_utc(double local, std::string_view abbreviation) const {
  std::vector<double> moments;
  if (rules_ == nullptr) {
    if (abbreviation.empty()) moments.push_back(local - offset_s_);
    return moments;
  }
  const auto add = [&](const date::sys_info& period) {
    if (!abbreviation.empty() && abbreviation != period.abbrev) return;
    moments.push_back(local - offset_of(period));
  };
  const date::local_info info = rules_->get_info(date::local_seconds(whole(local)));
  if (info.result != date::local_info::nonexistent) add(info.first);
  if (info.result == date::local_info::ambiguous) add(info.second);
  return moments;
}

std::optional<TimeZone> time_zone_of(const ReadOptions& options) {
  if (options.utc_offset_s && !options.time_zone.empty()) {
    throw UsageError("--time-zone and --utc-offset are both given", "Leave one of them out");
  }
  if (options.utc_offset_s) return TimeZone(*options.utc_offset_s);
  if (options.time_zone.empty()) return std::nullopt;
  return TimeZone(options.time_zone);
}

void check_zones_match(ZoneUse samples, ZoneUse file, std::string_view name) {
  const bool file_lacks = file.assumed_utc && samples.has_zone;
  if (!file_lacks && !(samples.assumed_utc && file.has_zone)) return;
  throw Error(fmt::format("{}: its times {}, so they cannot be matched", printable(name),
                          file_lacks ? "give no zone and those of the samples do"
                                     : "give a zone and those of the samples do not"),
              "Pass --time-zone with the zone of the local times, such as Europe/Berlin or UTC");
}

}  // namespace wattbridge
