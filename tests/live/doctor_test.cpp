#include <gmock/gmock.h>

#include "fakes/node.hpp"
#include "live/nvml/datasheet.hpp"
#include "wattbridge/gpu_file.hpp"

namespace wattbridge {
namespace {

using fake::Node;
using testing::HasSubstr;

TEST(Doctor, ListsDevicesAndTheirCounters) {
  const test::Finished done =
      Node("hopper\nhopper no-fp64 stranger\nbroken\n").run("wattbridge doctor");
  ASSERT_EQ(done.status, 0) << done.err;
  for (const char* words :
       {"h100-sxm5", "power instantaneous, in use", "device 0, 19 counters",
        "device 1, 18 counters", "device 2 is left out", "will use NVML with GPM counters"}) {
    EXPECT_THAT(done.out, HasSubstr(words));
  }
  EXPECT_THAT(done.out, Not(HasSubstr("To get more")));
}

TEST(Doctor, SaysWhatToEnable) {
  const std::string report = Node("plain dcgm-not-root\n", true).run("wattbridge doctor").out;
  EXPECT_THAT(report, HasSubstr("DCGM gives no pipe counters"));
  EXPECT_THAT(report, HasSubstr("will use NVML.\n"));
  EXPECT_THAT(report, HasSubstr("Utilisation alone"));
}

TEST(Doctor, DraftsAFileThatGpuTakes) {
  const Node node("ada no-energy\n");
  const std::string report = node.run("wattbridge doctor").out;
  EXPECT_THAT(report, HasSubstr("power averaged over 1 s"));
  EXPECT_THAT(report, HasSubstr("The catalogue lacks NVIDIA Simulated 9000"));
  ASSERT_EQ(node.run("wattbridge doctor --draft > gpu.json && wattbridge gpus gpu.json").status, 0);
  EXPECT_EQ(load_gpu(node.folder().path("gpu.json")).sm_count, 132);
}

TEST(Doctor, DraftsAgreeWithTheCatalogue) {
  // The cores, bus and clocks of each part, as its datasheet gives them.
  const std::vector<std::pair<std::string, nvml::Hardware>> parts = {
      {"t4", {75, 2560, 256, 1590, 585, 5001, 70}},
      {"a100-sxm4-80gb", {80, 6912, 5120, 1410, 1275, 1593, 400}},
      {"l4", {89, 7424, 192, 2040, 795, 6251, 72}},
      {"h100-sxm5", {90, 16896, 5120, 1980, 1980, 2619, 700}}};
  for (const auto& [id, hardware] : parts) {
    const Gpu known = find_gpu(id);
    const Gpu draft = nvml::draft_datasheet("new", hardware).value();
    EXPECT_LT(architectural_distance(known, draft), 0.04) << id;
    EXPECT_EQ(draft.architecture, known.architecture);
  }
  EXPECT_FALSE(nvml::draft_datasheet("old driver", {.capability = 70, .max_clock_mhz = 1380}));
}

TEST(WithNoDriver, EveryCommandSaysSoAndWritesNothing) {
  const Node node("");
  for (const std::string command : {"doctor", "record -o out -- touch out", "calibrate -o out"}) {
    const test::Finished done = node.run("unset WATTBRIDGE_FAKE_NODE; wattbridge " + command);
    EXPECT_EQ(done.status, 1);
    EXPECT_THAT(done.err, HasSubstr("Driver Not Loaded"));
    EXPECT_NE(node.run("test -e out").status, 0);
  }
  EXPECT_THAT(node.run("wattbridge doctor").err, HasSubstr("the NVIDIA driver shows no GPU"));
}

}  // namespace
}  // namespace wattbridge
