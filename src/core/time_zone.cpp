#include "core/time_zone.hpp"

#include <cmath>
#include <map>
#include <mutex>

#include <absl/time/time.h>
#include <fmt/core.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"
#include "wattbridge/read_options.hpp"

namespace wattbridge {

struct TimeZone::Rules {
  absl::TimeZone zone;

  absl::TimeZone::CivilInfo at(double utc) const {
    return zone.At(absl::FromUnixSeconds(std::llround(std::floor(utc))));
  }
};

TimeZone::TimeZone(std::string_view name) {
  Rules rules;
  if (!absl::LoadTimeZone(std::string(name), &rules.zone)) {
    throw UsageError(fmt::format("--time-zone: {} is no zone known here", in_quotes(name)),
                     "Write it like Europe/Berlin. The names come from the package tzdata");
  }
  // Rules are kept for good, so that a zone is a plain value.
  static std::mutex mutex;
  static std::map<std::string, Rules> loaded;
  const std::scoped_lock lock(mutex);
  rules_ = &loaded.emplace(name, rules).first->second;
}

std::string TimeZone::name() const {
  if (rules_ != nullptr) return rules_->zone.name();
  if (offset_s_ == 0) return "UTC";
  const long minutes = std::lround(std::abs(offset_s_) / 60);
  return fmt::format("UTC{}{:02}:{:02}", offset_s_ < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

double TimeZone::to_local(double utc) const {
  if (rules_ == nullptr) return utc + offset_s_;
  return utc + rules_->at(utc).offset;
}

std::vector<double> TimeZone::to_utc(double local, std::string_view abbreviation) const {
  std::vector<double> moments;
  if (rules_ == nullptr) {
    if (abbreviation.empty()) moments.push_back(local - offset_s_);
    return moments;
  }
  const auto add = [&](absl::Time moment) {
    const absl::TimeZone::CivilInfo period = rules_->zone.At(moment);
    if (abbreviation.empty() || abbreviation == period.zone_abbr)
      moments.push_back(local - period.offset);
  };
  const absl::TimeZone::TimeInfo info =
      rules_->zone.At(absl::CivilSecond(1970) + std::llround(std::floor(local)));
  if (info.kind != absl::TimeZone::TimeInfo::SKIPPED) add(info.pre);
  if (info.kind == absl::TimeZone::TimeInfo::REPEATED) add(info.post);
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
