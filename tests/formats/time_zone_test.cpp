#include "core/time_zone.hpp"

#include <gmock/gmock.h>

#include "core/duration.hpp"
#include "core/timestamp.hpp"
#include "energy/sacct.hpp"
#include "support/logs.hpp"
#include "support/paths.hpp"

namespace wattbridge::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The table of a log with one row for each time.
std::string read(const std::vector<std::string>& times, const ReadOptions& options = {}) {
  std::string log = "timestamp,power_w\n";
  for (const std::string& time : times) log += time + ",5\n";
  return convert(log, options).table;
}

ReadOptions berlin() { return {.time_zone = "Europe/Berlin"}; }

TEST(TimeZone, FollowsSummerTime) {
  EXPECT_EQ(read({"2026-03-29 01:59:59.5", "2026-03-29 03:00:00"}, berlin()),
            read({"2026-03-29T00:59:59.5Z", "2026-03-29T01:00:00Z"}));
  const TimeZone zone("Europe/Berlin");
  EXPECT_EQ(zone.name(), "Europe/Berlin");
  EXPECT_EQ(zone.to_local(1774746000), 1774746000 + 7200);
  EXPECT_EQ(TimeZone(-12600).name(), "UTC-03:30");
  EXPECT_EQ(parse_moment("2026-03-29 03:00", 0, zone), 1774746000);
  EXPECT_EQ(parse_signed_duration("-2h"), -7200);
}

TEST(TimeZone, LetsTheOrderOfRowsSettleARepeatedHour) {
  EXPECT_EQ(read({"2026-10-25 01:40", "2026-10-25 02:05", "2026-10-25 02:35", "2026-10-25 02:05",
                  "2026-10-25 02:35", "2026-10-25 03:05"},
                 berlin()),
            read({"2026-10-24T23:40Z", "2026-10-25T00:05Z", "2026-10-25T00:35Z",
                  "2026-10-25T01:05Z", "2026-10-25T01:35Z", "2026-10-25T02:05Z"}));
}

TEST(TimeZone, RefusesWhatIsNotOneMoment) {
  EXPECT_THAT(read({"2026-03-29 02:30"}, berlin()), AllOf(HasSubstr("log:2"), HasSubstr("never")));
  for (const auto& times : std::vector<std::vector<std::string>>{
           {"2026-10-25 02:30"},
           {"2026-10-25 01:30", "2026-10-25 02:30"},
           {"2026-10-25 01:59", "2026-10-25 02:00", "2026-10-25 03:00"}}) {
    EXPECT_THAT(read(times, berlin()), HasSubstr("occurs twice in Europe/Berlin"));
  }
  EXPECT_THAT(read({"2026-01-01"}, {.time_zone = "Berlin"}), HasSubstr("is no zone"));
  EXPECT_THAT(read({"2026-01-01"}, {.utc_offset_s = 0, .time_zone = "UTC"}), HasSubstr("both"));
}

TEST(TimeZone, ChecksAbbreviationsAgainstTheZone) {
  EXPECT_THAT(read({"2026-01-05 12:00:00 EST"}), HasSubstr("Pass --time-zone"));
  EXPECT_THAT(read({"2026-01-05 12:00:00 EST"}, berlin()), HasSubstr("never show"));
  EXPECT_THAT(read({"2026-01-05 12:00:00 test"}), HasSubstr("not a date and time"));
  EXPECT_EQ(read({"2026-10-25 02:30:00 CET", "Sun Oct 25 02:30:00 CEST 2026"}, berlin()),
            read({"2026-10-25T01:30Z", "2026-10-25T00:30Z"}));
}

TEST(TimeZone, IsNeededToMatchLocalTimesWithZonedOnes) {
  const TempDir folder;
  const std::string local = "timestamp,power_w,gpu_util\n2026-01-05 12:00:00,100,5\n";
  const std::string zoned = "timestamp,power_w,gpu_util\n2026-01-05T11:00:00Z,200,5\n";
  ReadOptions options = {.labels = {.path = folder.write("local.csv", local)}};
  EXPECT_THAT(convert(zoned, options).table, HasSubstr("Pass --time-zone"));
  options.labels.path = folder.write("zoned.csv", zoned);
  EXPECT_THAT(convert(local, options).table, HasSubstr("Pass --time-zone"));
  options.time_zone = "Europe/Berlin";
  EXPECT_EQ(convert(local, options).table, zoned);
}

TEST(TimeZone, AppliesToSacct) {
  const TempDir folder;
  const std::string path =
      folder.write("jobs.txt", "JobID|Start|End|NodeList\n1|2026-03-29T03:00:00|Unknown|gpu01\n");
  EXPECT_TRUE(energy::read_sacct(path, {}).zone_use.assumed_utc);
  const energy::SacctFile file = energy::read_sacct(path, TimeZone("Europe/Berlin"));
  EXPECT_FALSE(file.zone_use.assumed_utc);
  EXPECT_EQ(file.jobs.at(0).start_s, 1774746000);
}

}  // namespace
}  // namespace wattbridge::test
