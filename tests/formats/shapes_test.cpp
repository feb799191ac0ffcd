// The shapes in which people save logs, and units that nothing states. All values are made up.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "io/json.hpp"
#include "live/scrape.hpp"
#include "support/errors.hpp"
#include "support/logs.hpp"

namespace wattbridge::test {
namespace {

using testing::HasSubstr;
using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += text;
  return all;
}

TEST(Shapes, GiveTheSameTable) {
  for (const char* log : {
           "time,power,gpu0_power,gpu1_power\n1774000800,320,250,70\n",
           "time,gpu_power_0,gpu_power_1\n1774000800,250,70\n",
           "Time;Power GPU 0 [mW];Power GPU 1 [mW]\n1774000800;250000;70000\n",
           "sep=,\nTime,GPU 0,GPU 1\n1774000800,0.25 kW,70 W\n",
           "Time,GPU 0 (W),GPU 1 (W)\n1774000800,250,70\n",
           R"(Time,"{gpu=""0""}","{gpu=""1""}")"
           "\n1774000800,250 W,70 W\n",
           "Time,Metric,Value\n1774000800,GPU 0,250 W\n1774000800,GPU 1,70 W\n",
           "time,gpu,metric,value,unit\n1774000800,0,power,250,W\n1774000800,1,power,70000,mW\n",
           R"({"_timestamp": 1774000800, "system.gpu.0.powerWatts": 250,)"
           R"( "system.gpu.1.powerWatts": 70, "loss": NaN})",
           R"({"time": 1774000800, "gpus": [{"power.draw": 250}, {"power.draw": 70}]})",
           "[\n{\"time\": 1774000800, \"gpu\": 0, \"power\": 250},\n"
           "{\"time\": 1774000800, \"gpu\": 1, \"power\": 70}\n]\n",
           "cpu,cpu=0 usage=5 1774000800\nnvidia_smi,gpu=0 power_draw=250 1774000800\n"
           "nvidia_smi,gpu=1 power_draw=70i 1774000800\n",
           R"({"status": "success", "data": {"resultType": "matrix", "result": [
               {"metric": {"__name__": "DCGM_FI_DEV_POWER_USAGE", "gpu": "0"},
                "values": [[1774000800, "250"]]},
               {"metric": {"__name__": "DCGM_FI_DEV_POWER_USAGE", "gpu": "1"},
                "values": [[1774000800, "70"]]}]}})",
       }) {
    EXPECT_EQ(convert(log).table,
              "timestamp,device,power_w\n2026-03-20T10:00:00Z,0,250\n2026-03-20T10:00:00Z,1,70\n")
        << log;
  }
}

TEST(Shapes, KeepHostsAndRunsApart) {
  EXPECT_EQ(convert("time,n1 GPU 0,n2 GPU 0\n0,250 W,70 W\n").table,
            "elapsed_s,host,device,power_w\n0,n1,0,250\n0,n2,0,70\n");
  EXPECT_EQ(convert("time,a - system/gpu.0.powerWatts,a - system/gpu.0.powerWatts__MAX,"
                    "b - system/gpu.0.powerWatts\n0,250,260,\n1,,,70\n")
                .table,
            "elapsed_s,device,run,power_w\n0,0,a,250\n1,0,b,70\n");
  EXPECT_EQ(convert("time,GPU0,GPU1\n0,250,70\n", {.columns = {{"power_w", "value"}}}).table,
            "elapsed_s,device,power_w\n0,0,250\n0,1,70\n");
  EXPECT_EQ(convert("time,GPU 0 - Tesla T4\n0,60 W\n").table,
            "elapsed_s,gpu,device,power_w\n0,Tesla T4,0,60\n");
  EXPECT_EQ(samples_of("gpu0_power,gpu1_power,gpu2_power\n" + repeated("5,6,7\n", 2500)).size(),
            7500);
}

TEST(Shapes, JoinALongTableInAnyOrder) {
  EXPECT_EQ(convert("time,name,value\n0,power.draw,5\n1,power.draw,6\n0,utilization.gpu,7\n"
                    "1,utilization.gpu,8\n")
                .table,
            "elapsed_s,power_w,gpu_util\n0,5,7\n1,6,8\n");
}

TEST(Shapes, AreRefusedWithTheirCause) {
  for (const auto& [log, message] : Pairs{
           {"time,GPU0,GPU1\n0,250,70\n", "--column power_w=value"},
           {"gpu0_power_w,gpu1_watts\n250,70\n", "not named alike"},
           {"time,GPU 0,GPU 0\n0,250 W,70 W\n", "Put the host before the GPU"},
           {"time,slot,metric,value\n0,a,power,5\n0,b,power,6\n", "log:3: \"power\" has a second"},
           {"gpu_power_usage{slot=\"a\"} 5\ngpu_power_usage{slot=\"b\"} 5\n", "device=LABEL"},
           {"{\"power\": 5}\n{\"power\": 6", "log:2: "},
           {"{\"power\": 5}\n{\"power\": -6}\n", "log:2: power_w"},
           {repeated("{\"util\": 5}\n", 300) + "{\"power\": 6}\n", "log:301: \"power\" first"},
           {"time,power_w\n0,5\n250,5\n500,5\n", "--unit elapsed_s=ms"},
           {"power\n0.3\n", "--unit power_w=kW"},
           {"time,power_w\n2026-03-08 01:59:58,5\n2026-03-08 01:59:59,5\n2026-03-08 03:00:00,5\n",
            "--time-zone"},
           {"time,power_w\n2026-11-01 01:59:58,5\n2026-11-01 01:59:59,5\n2026-11-01 01:00:00,5\n",
            "--time-zone"},
           {gzipped("power_w\n5\n" + std::string(200'000, '\n')), "100,000 empty lines"},
       }) {
    EXPECT_THAT(convert(log).table, HasSubstr(message));
  }
}

TEST(Units, FollowTheValuesOnlyWhereNothingStatesThem) {
  const auto util = [](const std::string& heading, int watts) {
    return samples_of(fmt::format("gpu,{},power\nTesla T4,0.4,{}\n", heading, watts))
        .number_at("gpu_util", 0);
  };
  EXPECT_EQ(util("utilization", 60), 40);
  EXPECT_EQ(util("utilization", 12), 0.4);
  EXPECT_EQ(util("gpu_util", 60), 0.4);
  EXPECT_EQ(util("DCGM_FI_DEV_GPU_UTIL", 60), 0.4);
  EXPECT_EQ(util("DCGM_FI_DEV_GPU_UTIL_RATIO", 12), 40);
  EXPECT_EQ(samples_of("time,power_w\n0,5\n30,5\n60,5\n").number_at("elapsed_s", 2), 60);
  EXPECT_EQ(samples_of("timestamp,gpu,total_energy_consumption\n1774000800,0,70.5\n")
                .number_at("energy_j", 0),
            70.5);
  EXPECT_EQ(samples_of("seconds,power_w\n0,5\n250,5\n").number_at("elapsed_s", 1), 250);
}

TEST(Columns, ThatAJobDoesNotNeedNeverStopIt) {
  const ReadOptions energy = {.needs_counters = false};
  for (const char* log : {"power_w,sm_active\n5,87\n", "power_w,temp (hp)\n5,1\n",
                          "power_w,Temp,temp\n5,1,2\n", "power_w;sm_clock\n5;1,234\n"}) {
    EXPECT_EQ(samples_of(log, energy).number_at("power_w", 0), 5) << log;
    EXPECT_THAT(convert(log).table, HasSubstr("log:"));
  }
  EXPECT_THAT(convert("sm_active\n87\n", energy).table, HasSubstr("--unit"));
}

TEST(Vendors, JobstatsGivesTheJobAsAValue) {
  const std::string a = R"({minor_number="0",name="Tesla T4",uuid="GPU-a"})";
  const std::string b = R"({minor_number="1",name="Tesla T4",uuid="GPU-b"})";
  EXPECT_EQ(convert(fmt::format("nvidia_gpu_jobId{0} 3.479223e+07\nnvidia_gpu_jobId{1} 0\n"
                                "nvidia_gpu_power_usage_milliwatts{0} 60000\n"
                                "nvidia_gpu_power_usage_milliwatts{1} 9000\n",
                                a, b))
                .table,
            "gpu,device,device_uuid,job,power_w\nTesla T4,0,GPU-a,34792230,60\n"
            "Tesla T4,1,GPU-b,,9\n");
}

TEST(Vendors, ASecondDieIsHalfOfItsCard) {
  const std::string log = "device,power_w,gpu_util\n0,480,100\n1,,50\n";
  const std::string table = convert(log, {.gpu = "AMD Instinct MI250X"}).table;
  EXPECT_EQ(table,
            "device,slice,slice_profile,power_w,gpu_util\n0,,,480,75\n0,0,1/2,,100\n0,1,1/2,,50\n");
  EXPECT_EQ(convert(log).table, log);
  const std::string cards = "device,power_w\n0,480\n1,300\n";
  EXPECT_EQ(convert(cards, {.gpu = "AMD Instinct MI250X"}).table, cards);
}

TEST(Vendors, DmonNamesAnInstancesProfileAndRepeatsItsBoardsTraffic) {
  EXPECT_EQ(convert("#Entity   DVNAM        PCITX\nGPU 0     NVIDIA A30   N/A\n"
                    "GPU-I 0   2g.12gb      500\nGPU-I 1   1g.6gb       500\n")
                .table,
            "gpu,device,slice,slice_profile,pcie_tx_bytes\nNVIDIA A30,0,,,500\n"
            "NVIDIA A30,0,0,2g.12gb,500\nNVIDIA A30,0,1,1g.6gb,500\n");
}

TEST(Vendors, MonitorsCountEverySampleThatTheySkip) {
  const std::string name = "|  0  Tesla T4  On | 00000000:00:1E.0 Off |  0 |\n";
  const std::string readings = "| N/A 50C P0 60W / 70W | 900MiB / 15360MiB | 95% Default |\n";
  const std::string box =
      "Fri Mar 20 10:00:00 2026\n| NVIDIA-SMI 550.00 |\n"
      "| GPU  Name  Persistence-M | Bus-Id  Disp.A | Volatile Uncorr. ECC |\n"
      "| Fan  Temp  Perf  Pwr:Usage/Cap | Memory-Usage | GPU-Util  Compute M. |\n" +
      name + readings + "|  |  |  N/A |\n+---+\n|  0  N/A  N/A  42  C  python  900MiB |\n";
  const std::string afterburner =
      "00, 21-09-2026 10:00:00, Hardware monitoring log v1.6\n"
      "02, 21-09-2026 10:00:00, GPU usage, Power\n03, 21-09-2026 10:00:00, 0, %\n"
      "03, 21-09-2026 10:00:00, 1, W\n80, 21-09-2026 10:00:00, 95, 360\n";
  for (const auto& [whole, damage] : Pairs{{box, name},
                                           {box, readings},
                                           {box, name + "| N/A 50C P0 6"},
                                           {afterburner, "80, 21-09-2026 10:00:02, 9"},
                                           {afterburner, "80, 21-09"},
                                           {afterburner, "?80, 21-09-2026 10:00:02, 95, 360\n"}}) {
    const Converted result = convert(whole + damage);
    EXPECT_EQ(result.table, convert(whole, {.on_invalid = OnInvalid::error}).table) << damage;
    EXPECT_THAT(result.notes, HasSubstr("skipped 1 damaged sample. The first: log:")) << damage;
    EXPECT_THAT(convert(whole + damage, {.on_invalid = OnInvalid::error}).table,
                HasSubstr("Remove the sample"));
  }
}

TEST(Limits, StopJsonAndPagesBeforeTheyFillMemory) {
  EXPECT_THAT(error_of([] { Json::parse("{\"a\":[" + repeated("0,", 8'000'001) + "0]}", "f"); }),
              HasSubstr("more than 8,000,000 values"));
  std::string page;
  for (int pod = 0; pod < 40'000; ++pod) {
    page += fmt::format("DCGM_FI_DEV_GPU_UTIL{{gpu=\"0\",pod=\"{}\"}} 5\n", pod);
  }
  EXPECT_THAT(error_of([&] { ScrapeReader("node").read(gzipped(page)); }), HasSubstr("16 MiB"));
}

}  // namespace
}  // namespace wattbridge::test
