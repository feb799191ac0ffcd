// The logs here are written after the tools' documented layouts, with made-up values.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "live/scrape.hpp"
#include "support/errors.hpp"
#include "support/logs.hpp"

namespace wattbridge::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(DcgmDmon, ReadsEveryLayoutAlike) {
  for (const char* log : {
           "# Entity  SMACT       POWER  SMCLK\n      Id                  W       \n"
           "     GPU 0  0.250      90.125   1410\n     GPU 1    N/A      40.000    210\n\n"
           "# Entity  SMACT       POWER  SMCLK\n      Id                  W       \n"
           "\ndmon was stopped due to receiving a signal\n",
           "#Entity   SMACT   POWER    SMCLK \nID                W              \n"
           "GPU 0     0.250   90.125   1410  \nGPU 1     N/A     40.000   210   \n",
           "#Entity         SMACT   POWER    SMCLK \nID                      W\n"
           "GPU 0           0.250   90.125   1410  \nGPU 0 LINK 3    1       2        3     \n"
           "GPU 1                   40.000   210   \nSwitch 0        N/A     N/A      N/A   \n",
       }) {
    EXPECT_EQ(convert(log).table,
              "device,power_w,sm_active,sm_clock_mhz\n0,90.125,0.25,1410\n1,40,,210\n")
        << log;
  }
}

TEST(DcgmDmon, TakesATimeBeforeEachLineAndNamesWithSpaces) {
  EXPECT_EQ(convert("[2026-03-01 10:00:00] #Entity   DVNAM            POWER\n"
                    "[2026-03-01 10:00:00] ID                         W\n"
                    "[2026-03-01 10:00:01] GPU 0     NVIDIA A100 X    61.000\n")
                .table,
            "timestamp,gpu,device,power_w\n2026-03-01T10:00:01Z,NVIDIA A100 X,0,61\n");
}

TEST(DcgmDmon, GivesInstancesToTheGpuAboveThem) {
  const std::string sample =
      "GPU 0     0.400   100.000\nGPU-I 3   0.900   100.000\nGPU-CI 3  0.900   100.000\n";
  EXPECT_EQ(convert("#Entity   GRACT   POWER\nID\n" + sample + sample, {.interval_s = 2}).table,
            "elapsed_s,device,slice,power_w,gr_active\n0,0,,100,0.4\n0,0,3,,0.9\n2,0,,100,0.4\n2,0,"
            "3,,0.9\n");
}

TEST(DcgmDmon, RecoversItsIntervalFromEnergy) {
  std::string log = "#Entity   POWER   TOTEC\nID\n";
  // 200 W at 20 ms a row, with a counter that moves every fifth row.
  for (int row = 0; row < 3000; ++row)
    log += fmt::format("GPU 0 200.000 {}\n", 5000 + row / 5 * 20000);
  const Samples samples = samples_of(log);
  EXPECT_EQ(samples.number_at("elapsed_s", 1), 0.02);
  EXPECT_EQ(samples.number_at("elapsed_s", 2999), 59.98);
  EXPECT_EQ(samples.number_at("energy_j", 5), 25);
}

TEST(DcgmDmon, NeverMisreadsABrokenLog) {
  const std::string start = "# Entity  SMACT  SMCLK\n      Id\n     GPU 0  0.250   1410\n";
  for (const char* tail : {"     GPU 0  0.250   14", "     GPU 0  0.250\n", "Lost the engine\n"}) {
    const Converted result = convert(start + tail);
    EXPECT_EQ(result.table, "device,sm_active,sm_clock_mhz\n0,0.25,1410\n");
    EXPECT_THAT(result.notes, HasSubstr("skipped 1 line with no sample. The first: log:4:"));
    EXPECT_THAT(convert(start + tail, {.on_invalid = OnInvalid::error}).table, HasSubstr("log:4:"));
  }
  EXPECT_THAT(convert(start + "# Entity  SMCLK  SMACT\n").table,
              HasSubstr("log:4: a second header"));
  EXPECT_THAT(convert("Error setting watches. Result: -33\n").table,
              HasSubstr("dcgmi dmon failed"));
}

TEST(VendorTables, MapEachToolsNames) {
  for (const auto& [log, table] : std::vector<std::pair<std::string, std::string>>{
           {"timestamp, index, name, power.draw [W], power.draw.instant [W], utilization.memory "
            "[%], "
            "clocks_throttle_reasons.active\n"
            "2026/03/01 10:00:00.250, 0, Tesla T4, [N/A], 31.5 W, 7 %, 0x0000000000000024\n",
            "timestamp,gpu,device,power_w,throttle_reasons,mem_util\n"
            "2026-03-01T10:00:00.250Z,Tesla T4,0,31.5,36,7\n"},
           {"#Date       Time        gpu    pwr     sm    mem  rxpci  smutil   nvltx\n"
            "#YYYYMMDD   HH:MM:SS    Idx      W      %      %   MB/s   GPM:%   GPM:MiB/s\n"
            " 20260301   10:00:00      1     80     90      -     12      40       2\n"
            "#Date       Time        gpu    pwr     sm    mem  rxpci  smutil   nvltx\n",
            "timestamp,device,power_w,sm_active,pcie_rx_bytes,nvlink_tx_bytes,gpu_util,mem_util\n"
            "2026-03-01T10:00:00Z,1,80,0.4,12000000,2097152,90,\n"},
           {"'CTRL' + 'C' to stop watching output:\n"
            "timestamp,gpu,gfx_activity,umc_activity,vcn_activity,socket_power,gfx_0_clk,hotspot,"
            "mem,"
            "total_energy_consumption\r\n1772359200,0,98,40,\"[0, "
            "'N/A']\",550,2100,70,55,1200.5\r\n",
            "timestamp,device,power_w,energy_j,gpu_util,mem_util,sm_clock_mhz,gpu_temp_c\n"
            "2026-03-01T10:00:00Z,0,550,1200.5,98,40,2100,70\n"},
           {"gpu,power_usage,hotspot_temperature,memory_temperature,gfx,gfx_clock,mem,vram_used\n"
            "2,140,45,38,9,65535,3,283\n",
            "device,power_w,gpu_util,mem_util,sm_clock_mhz,fb_used_mib,gpu_temp_c\n2,140,9,3,,283,"
            "45\n"},
           {"Timestamp, DeviceId, TileId, GPU Power (W), GPU Memory Utilization (%), "
            "GPU EU Array Active (%)\n23:59:59.500,    0,    1, 250.5, 80, 10\n"
            "00:00:00.500,    0,    1,  N/A, 80, 20\n",
            "elapsed_s,device,power_w,sm_active\n0,0 1,250.5,0.1\n1,0 1,,0.2\n"},
           {"Timestamp, DeviceId, power.draw (W), utilization.memory (%), "
            "memory.bandwidth.utilization (%), pcie.rx.throughput.kbs\n10:00:00.000, 0, 90, 80, 5, "
            "3\n",
            "elapsed_s,device,power_w,pcie_rx_bytes,mem_util\n0,0,90,3000,5\n"},
       }) {
    EXPECT_EQ(convert(log).table, table);
  }
}

std::string metric(std::string_view name, std::string_view labels, std::string_view value) {
  return fmt::format("DCGM_FI_{}{{gpu=\"0\",{}}} {}\n", name, labels, value);
}

TEST(Exporter, TakesOldAndNewNames) {
  const std::string table = "host,device,power_w,sm_active,gpu_util\nn1,0,70.5,0.25,80\n";
  const auto page = [](const char* host, const char* power, const char* sm, const char* util) {
    return metric(power, host, "70.500000") + metric(sm, host, "0.25") + metric(util, host, "80");
  };
  EXPECT_EQ(
      convert(page("Hostname=\"n1\"", "DEV_POWER_USAGE", "PROF_SM_ACTIVE", "DEV_GPU_UTIL")).table,
      table);
  EXPECT_EQ(convert(page("hostname=\"n1\"", "DEV_BOARD_POWER_WATTS", "PROF_SM_UTIL_RATIO",
                         "DEV_GPU_UTIL_RATIO"))
                .table,
            table);
  EXPECT_EQ(convert("dcgm_power_usage{gpu=\"0\",pod_name=\"a\\\"b\"} 70\n").table,
            "device,pod,power_w\n0,\"a\"\"b\",70\n");
}

TEST(Exporter, CountsMigPowerOnceAndRebuildsTheBoard) {
  const std::string big = R"(GPU_I_ID="1",GPU_I_PROFILE="3g.20gb",pod="a")";
  const std::string small = R"(GPU_I_ID="9",GPU_I_PROFILE="1g.5gb",pod="b")";
  const Converted result =
      convert(metric("DEV_POWER_USAGE", big, "110") + metric("DEV_POWER_USAGE", small, "100") +
              metric("PROF_GR_ENGINE_ACTIVE", big, "0.7") +
              metric("PROF_GR_ENGINE_ACTIVE", small, "0") + metric("PROF_DRAM_ACTIVE", big, "0.5") +
              metric("PROF_DRAM_ACTIVE", small, "1") + metric("DEV_FB_USED", big, "300") +
              metric("DEV_FB_USED", small, "20") + metric("PROF_PIPE_TENSOR_ACTIVE", big, "0.5"));
  EXPECT_EQ(
      result.table,
      "device,slice,slice_profile,pod,power_w,gr_active,tensor_active,dram_active,fb_used_mib\n"
      "0,,,,105,0.3,,0.375,320\n0,1,3g.20gb,a,,0.7,0.5,0.5,300\n0,9,1g.5gb,b,,0,,1,20\n");
  EXPECT_THAT(result.notes,
              AllOf(HasSubstr("moved 2 power readings"), HasSubstr("rebuilt 1 board")));
  EXPECT_EQ(convert(result.table).table, result.table);
}

TEST(Exporter, CountsASharedGpusPowerOnce) {
  EXPECT_EQ(
      convert(metric("DEV_POWER_USAGE", "pod=\"b\"", "70") +
              metric("DEV_POWER_USAGE", "pod=\"a\"", "70") +
              metric("DEV_GPU_UTIL", "pod=\"a\"", "10") + metric("DEV_GPU_UTIL", "pod=\"b\"", "30"))
          .table,
      "device,pod,power_w,gpu_util\n0,a,70,10\n0,b,,30\n");
}

TEST(Exporter, ReadsScrapesOneAfterTheOther) {
  const std::string type = "# TYPE DCGM_FI_DEV_POWER_USAGE gauge\n";
  const std::string first = metric("DEV_POWER_USAGE", "pod=\"\"", "70");
  const std::string second =
      metric("DEV_POWER_USAGE", "pod=\"a\"", "80") + metric("PROF_SM_ACTIVE", "pod=\"a\"", "0.5");
  const Samples dated = samples_of("Sun Mar  1 10:00:00 UTC 2026\n" + type + first +
                                   "# 1772359230\n" + type + second);
  EXPECT_EQ(table_text(dated),
            "timestamp,device,pod,power_w,sm_active\n2026-03-01T10:00:00Z,0,,70,\n2026-03-01T10:00:"
            "30Z,0,a,80,0.5\n");
  EXPECT_EQ(table_text(samples_of(type + first + type + second, {.interval_s = 30})),
            "elapsed_s,device,pod,power_w,sm_active\n0,0,,70,\n30,0,a,80,0.5\n");
  EXPECT_EQ(samples_of(first + first + first).size(), 3);
}

TEST(Exporter, PassesOverScrapesThatOnlyNameTheirBoards) {
  const auto info = [](char id) {
    return fmt::format("nvidia_smi_gpu_info{{name=\"Tesla T4\",uuid=\"{}\"}} 1\n", id);
  };
  const auto board = [&](char id) {
    return info(id) + fmt::format("nvidia_smi_power_draw_watts{{uuid=\"{}\"}} 50\n", id);
  };
  const std::string names = info('a') + info('b');
  const std::string scrape = "1772359230\n" + board('a') + board('b');
  ASSERT_EQ(samples_of(scrape).size(), 2);
  for (const std::string& before : {names + names, "1772359200\n" + names}) {
    EXPECT_EQ(convert(before + scrape).table, convert(scrape).table);
  }
  EXPECT_THAT(convert(names + names).table, HasSubstr("no metric here is a GPU counter"));
}

TEST(Exporter, MakesSlicesOfAmdPartitions) {
  const std::string first = R"(gpu_id="0",gpu_partition_id="0",serial_number="7")";
  const std::string second = R"(gpu_id="1",gpu_partition_id="1",serial_number="7")";
  EXPECT_EQ(convert(fmt::format("amd_gpu_package_power{{{0}}} 300\namd_gpu_package_power{{{1}}} 0\n"
                                "amd_gpu_gfx_activity{{{0}}} 100\namd_gpu_gfx_activity{{{1}}} 50\n"
                                "amd_gpu_energy_consumed{{{0}}} 1.5e+09\n"
                                "amd_gpu_clock{{clock_type=\"system\",{0}}} 1700\n"
                                "amd_gpu_clock{{clock_type=\"video\",{0}}} 29\n",
                                first, second))
                .table,
            "device,device_uuid,slice,slice_profile,power_w,energy_j,gpu_util,sm_clock_mhz\n"
            "0,7,,,300,1500,75,1700\n0,7,0,1/2,,,100,1700\n0,7,1,1/2,,,50,\n");
}

TEST(Exporter, RefusesAPageThatIsGarbledOrCut) {
  ScrapeReader reader("node");
  const std::string line = metric("DEV_POWER_USAGE", "pod=\"\"", "250");
  EXPECT_EQ(reader.read(line).number_at("power_w", 0), 250);
  EXPECT_EQ(reader.read("A title\n\n" + line).size(), 1);
  EXPECT_THAT(error_of([&] { reader.read(line + line.substr(0, 30)); }), HasSubstr("node:2: "));
  EXPECT_THAT(error_of([&] { reader.read(line + "<html>\n"); }),
              HasSubstr("node:2: \"<html>\" is no metric"));
  EXPECT_THAT(error_of([&] { reader.read("up 1\n"); }),
              HasSubstr("no metric here is a GPU counter"));
}

}  // namespace
}  // namespace wattbridge::test
