// Boards, labels, periods and inputs, as `sum_energy` sees them in files.

#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/boards.hpp"
#include "energy/linear_model.hpp"
#include "formats/gpu_json.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "wattbridge/energy.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int first_second = 1'800'000'000;

/// `cells` in a row for each second from `first` to `last`.
std::string rows(int first, int last, std::string_view cells) {
  std::string text;
  for (int second = first; second <= last; ++second)
    text += fmt::format("{},{}\n", first_second + second, cells);
  return text;
}

std::vector<double> joules(const std::vector<std::string>& inputs,
                           const EnergyOptions& options = {}, const ReadOptions& reading = {}) {
  const Samples table = sum_energy(*open_samples(inputs, reading), options).table;
  const auto values = table.numbers(column::energy);
  return {values.begin(), values.end()};
}

std::string case_path(const std::string& name) { return test::source_path("tests/cases/" + name); }

TEST(Boards, AUuidOnSomeRowsNamesThemAll) {
  EXPECT_THAT(joules({case_path("boards/uuid-on-some-rows.csv")}), ElementsAre(4000));
}

TEST(Boards, AUuidThatMovesLosesNoStepAndAReplacedBoardIsAnother) {
  const test::TempDir folder;
  const std::string header = "timestamp,host,device,device_uuid,power_w\n";
  const auto moved =
      folder.write("moved.csv", header + rows(0, 4, "a,0,U,100") + rows(5, 10, "b,0,U,100"));
  EXPECT_THAT(joules({moved}, {.by = {"host"}}), ElementsAre(400, 600));
  const auto replaced =
      folder.write("new.csv", header + rows(0, 4, "a,0,U,100") + rows(5, 10, "a,0,V,100"));
  EXPECT_THAT(joules({replaced}), ElementsAre(400, 500));
}

TEST(Boards, GroupsKeepTogetherWhatMayBeOneBoard) {
  const test::TempDir folder;
  const auto groups = independent_groups(read_samples(folder.write(
      "names.csv",
      "host,device,device_uuid,power_w\na,0,U,1\nb,0,U,1\nb,0,,1\na,0,V,1\na,1,,1\n")));
  EXPECT_EQ(groups[0], groups[1]);
  EXPECT_EQ(groups[0], groups[2]);
  EXPECT_EQ(std::set(groups.begin(), groups.end()).size(), 3);
}

TEST(Inputs, AreMergedByTimeWhateverTheirNames) {
  EXPECT_THAT(joules({case_path("time/rotated")}), ElementsAre(714'000));
  EXPECT_THAT(joules({case_path("time/overlap")}), ElementsAre(90'000));
  EXPECT_THAT(joules({case_path("time/newest-first.csv")}), ElementsAre(1000));
}

TEST(Inputs, UnnamedFilesThatFollowEachOtherAreOneLog) {
  const test::TempDir folder;
  for (const int length : {1, 5, 3000}) {
    std::vector<std::string> files;
    for (int k = 3; k >= 0; --k) {
      files.push_back(
          folder.write(fmt::format("{}.csv", k),
                       "timestamp,power_w\n" + rows(k * length, (k + 1) * length - 1, "100")));
    }
    EXPECT_THAT(joules(files), ElementsAre(100 * (4 * length - 1))) << length;
  }
}

TEST(Inputs, MoreFilesAtOnceThanMayBeOpenAreAllRead) {
  const test::TempDir folder;
  std::vector<std::string> files;
  files.reserve(300);
  for (int host = 0; host < 300; ++host) {
    files.push_back(
        folder.write(fmt::format("{}.csv", host),
                     "timestamp,host,power_w\n" + rows(0, 20, fmt::format("n{},10", host))));
  }
  EXPECT_THAT(joules(files, {.by = {}}), ElementsAre(300 * 200));
}

TEST(Inputs, TwoLogsJoinedInOneFileAreRefused) {
  const test::TempDir folder;
  std::string text = "timestamp,power_w\n" + rows(0, 20, "100");
  for (int second = 0; second < 20; ++second)
    text += fmt::format("{}.5,300\n", first_second + second);
  EXPECT_THAT(test::error_of([&] { joules({folder.write("both.csv", text)}); }),
              HasSubstr("overlap"));
}

TEST(Inputs, LinksInAFolderAreFollowedAndReadOnce) {
  const test::TempDir logs;
  const test::TempDir elsewhere;
  const std::filesystem::path own = logs.write("a.csv", "timestamp,power_w\n" + rows(0, 10, "100"));
  const std::filesystem::path other =
      elsewhere.write("b.csv", "timestamp,power_w\n" + rows(0, 10, "300"));
  std::filesystem::create_directory_symlink(other.parent_path(), own.parent_path() / "more");
  std::filesystem::create_directory_symlink(own.parent_path(), own.parent_path() / "loop");
  std::filesystem::create_symlink(own, own.parent_path() / "latest.csv");
  EXPECT_THAT(joules({own.parent_path()}, {.by = {}}), ElementsAre(4000));
}

TEST(Inputs, AGpuFileNamesThePartOfItsOwnLogAlone) {
  const test::TempDir folder;
  const std::string text = "timestamp,host,gr_active\n";
  folder.write("a.json", gpu_file_text(find_gpu("t4")));
  const Samples table = sum_energy(*open_samples({folder.write("a.csv", text + rows(0, 5, "a,1")),
                                                  folder.write("b.csv", text + rows(0, 5, "b,1"))}))
                            .table;
  EXPECT_EQ(table.text_at(column::gpu, 0), "Tesla T4");
  EXPECT_GT(table.number_at("model_j", 0), 0);
  EXPECT_EQ(table.number_at("gap_s", 1), 5);
}

TEST(Periods, AStepAcrossABoundaryIsDividedByTime) {
  const std::string log = case_path("time/month-end.csv");
  const double midnight = 1'780'272'000;
  EXPECT_THAT(joules({log}, {}, {.until = midnight}), ElementsAre(DoubleNear(990'000, 1e-6)));
  EXPECT_THAT(joules({log}, {.since = midnight}), ElementsAre(DoubleNear(990'000, 1e-6)));
}

TEST(Labels, AnyColumnOfTextNamesTenants) {
  const test::TempDir folder;
  const auto log = folder.write(
      "log.csv", "timestamp,team,power_w\n" + rows(0, 4, "a,100") + rows(5, 10, "b,100"));
  EXPECT_THAT(joules({log}, {.by = {"team"}, .spread_idle = true}, {.extra_labels = {"team"}}),
              ElementsAre(400, 600));
  EXPECT_THAT(test::error_of([&] { joules({log}, {.by = {"pods"}}); }),
              HasSubstr("there is no \"pods\""));
}

TEST(Models, OneThatFitsNoBoardIsRefusedIfThePriorWouldStandIn) {
  const test::TempDir folder;
  const std::string header = "timestamp,gpu,gr_active,power_w\n";
  const EnergyOptions options{.models = {test::linear_model()}};
  EXPECT_THAT(test::error_of([&] {
                joules({folder.write("a.csv", header + rows(0, 5, "Tesla T4,1,"))}, options);
              }),
              HasSubstr("no --model fits any board"));
  EXPECT_THAT(joules({folder.write("b.csv", header + rows(0, 5, "Tesla T4,1,60"))}, options),
              ElementsAre(300));
}

}  // namespace
}  // namespace wattbridge
