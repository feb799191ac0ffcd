#include <filesystem>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "live/live_reader.hpp"
#include "live/open_source.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"

namespace wattbridge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string page_with(double watts) {
  std::string page;
  for (const auto& [metric, value] :
       {std::pair{"DEV_POWER_USAGE", watts}, {"PROF_DRAM_ACTIVE", 0.25}}) {
    for (const int gpu : {0, 1}) {
      page += fmt::format(
          R"(DCGM_FI_{0}{{gpu="{1}",UUID="GPU-{1}",modelName="Tesla T4",Hostname="far"}} {2})"
          "\n",
          metric, gpu, value);
    }
  }
  return page;
}

class Exporter : public testing::Test {
 protected:
  std::unique_ptr<Source> open(std::vector<std::string> devices = {}) {
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "SLURM_JOB_ID"}) unsetenv(name);
    return open_source({.devices = std::move(devices),
                        .exporter_url = "http://exporter.invalid:9400/",
                        .fetch = [this](const std::string& url) {
                          EXPECT_EQ(url, "http://exporter.invalid:9400/");
                          return page_.empty() ? throw Error("connection refused") : page_;
                        }});
  }

  Samples read_later(Source& source, std::string page) {
    page_ = std::move(page);
    std::this_thread::sleep_for(counter_period);
    return source.read();
  }

  std::string page_ = page_with(50);
};

TEST_F(Exporter, GivesRowsOnlyWhenThePageChangesAndSurvivesAnOutage) {
  const std::unique_ptr<Source> source = open({"1"});
  EXPECT_THAT(source->read().numbers("power_w"), ElementsAre(50));
  EXPECT_TRUE(read_later(*source, page_with(50)).empty());
  EXPECT_TRUE(read_later(*source, "").empty());
  EXPECT_THAT(source->notes(), ElementsAre(HasSubstr("connection refused")));
  const Samples rows = read_later(*source, page_with(60));
  EXPECT_THAT(rows.numbers("power_w"), ElementsAre(60));
  EXPECT_EQ(rows.text_at("device_uuid", 0), "GPU-1");
}

TEST_F(Exporter, AsAStreamKeepsItsHostAndGainsATime) {
  LiveReader reader(open(), {.interval = counter_period});
  page_ = page_with(70);
  Samples batch;
  ASSERT_TRUE(reader.next(batch));
  EXPECT_THAT(reader.columns(), testing::IsSupersetOf(batch.column_names()));
  EXPECT_EQ(batch.text_at("host", 1), "far");
  EXPECT_GT(batch.number_at("timestamp", 0), reader.baseline().number_at("timestamp", 0));
}

TEST_F(Exporter, RefusesAnotherKindOfPage) {
  page_ = "node_load1 0.5\n";
  EXPECT_THAT(test::error_of([&] { open(); }), HasSubstr("exporter"));
}

TEST(RunningExporter, IsFoundByItsProcess) {
  const test::TempDir proc;
  std::filesystem::create_directory(proc.path("12"));
  proc.write("12/comm", "node_exporter\n");
  EXPECT_FALSE(running_exporter(proc.path()));
  proc.write("12/comm", "dcgm-exporter\n");
  EXPECT_TRUE(running_exporter(proc.path()));
}

}  // namespace
}  // namespace wattbridge
