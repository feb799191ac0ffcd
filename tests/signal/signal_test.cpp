#include <numeric>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "fit/prepare.hpp"
#include "predict/predictor.hpp"
#include "signal/mig.hpp"
#include "signal/sensor_window.hpp"
#include "signal/windows.hpp"
#include "sim/tables.hpp"
#include "support/logs.hpp"
#include "support/paths.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<double> values(const Samples& samples, std::string_view name) {
  const auto numbers = samples.numbers(name);
  return {numbers.begin(), numbers.end()};
}

Samples rows_from(const Samples& samples, std::size_t begin, std::size_t count) {
  std::vector<std::size_t> rows(std::min(count, samples.size() - begin));
  std::iota(rows.begin(), rows.end(), begin);
  return samples.select(rows);
}

Samples simulated_log(sim::SensorOptions sensor, std::uint64_t seed = 0) {
  return sim::log_table(find_gpu("t4"),
                        {.duration_s = 400, .interval_s = 0.1, .sensor = sensor, .seed = seed});
}

TEST(Dropouts, BecomeMissingOnlyWhileTheGpuIsBusy) {
  const std::string header = "gr_active,sm_active,fp64_active,fp32_active,fp16_active\n";
  const std::string log =
      header + "0.9,0.8,0.2,0.3,0\n0.9,0,0,0,0\n0.9,0,0.2,0,0\n0.02,0,0,0,0\n0,0,0,0,0\n";
  const Converted result = convert(log);
  EXPECT_EQ(result.table,
            header + "0.9,0.8,0.2,0.3,0\n0.9,,,,0\n0.9,,0.2,,0\n0.02,0,0,0,0\n0,0,0,0,0\n");
  EXPECT_THAT(result.notes, HasSubstr("read 5 zeros as missing, since the GPU was plainly busy"));
  EXPECT_EQ(convert(result.table).table, result.table);
  EXPECT_EQ(convert(log, {.keep_dropouts = true}).table, log);
}

TEST(Dropouts, AreToldFromTheEchoInUtilisation) {
  const std::string start = "elapsed_s,gr_active,gpu_util\n0,0.9,100\n0.2,0,100\n";
  EXPECT_EQ(convert(start + "2,0,100\n").table, start + "2,,100\n");
}

TEST(Mig, SizesSlicesByComputeAndByMemory) {
  const auto size = [](const char* gpu, const char* profile) {
    const SliceSize slice = slice_size(gpu, profile);
    return std::vector{slice.compute, slice.memory};
  };
  EXPECT_THAT(size("", "3g.20gb"), ElementsAre(3.0 / 7, 0.5));
  EXPECT_THAT(size("", "7g.80gb"), ElementsAre(1, 1));
  EXPECT_THAT(size("NVIDIA A100-SXM4-40GB", "1g.10gb"), ElementsAre(1.0 / 7, 0.25));
  EXPECT_THAT(size("NVIDIA A100-SXM4-80GB", "1g.10gb+me"), ElementsAre(1.0 / 7, 0.125));
  EXPECT_THAT(size("NVIDIA A30", "2g.12gb"), ElementsAre(0.5, 0.5));
  EXPECT_TRUE(is_missing(slice_size("", "large").compute));
}

TEST(Mig, KeepsAScrapeWholeAcrossBatches) {
  std::string log = "elapsed_s,slice,slice_profile,power_w,gr_active\n";
  for (int time = 0; time < 1000; ++time) {
    for (int slice = 0; slice < 7; ++slice)
      log += fmt::format("{},{},1g.5gb,{},0.5\n", time, slice, 100 + slice);
  }
  const Samples samples = samples_of(log);
  EXPECT_EQ(samples.size(), 8000);
  EXPECT_EQ(std::ranges::count(samples.numbers("power_w"), 103), 1000);
}

std::string labelled(std::string_view log, std::string_view labels, LabelOptions options = {}) {
  const TempDir folder;
  options.path = folder.write("meter.csv", labels);
  return convert(log, {.labels = options}).table;
}

TEST(Labels, AreJoinedByTime) {
  const std::string log = "elapsed_s,gpu_util\n10,1\n12,2\n40,3\n";
  const std::string header = "elapsed_s,power_w,gpu_util\n";
  EXPECT_EQ(labelled(log, "elapsed_s,watts\n10,100\n11,110\n12,130\n"),
            header + "10,100,1\n12,120,2\n40,,3\n");
  EXPECT_EQ(labelled(log, "elapsed_s,watts\n8,100\n16,180\n"),
            header + "10,120,1\n12,140,2\n40,,3\n");
  EXPECT_EQ(labelled(log, "elapsed_s,ch1\n110,5000\n112,6000\n",
                     {.column = "ch1", .unit = "mW", .offset_s = -100}),
            header + "10,5,1\n12,6,2\n40,,3\n");
  EXPECT_THAT(labelled(log, "elapsed_s,watts\n110,5\n111,5\n"),
              HasSubstr("no label is near a sample"));
  EXPECT_THAT(labelled(log, "timestamp,watts\n1772359200,5\n"), HasSubstr("the same kind of time"));
}

TEST(Labels, GoToTheirOwnDevice) {
  const std::string log = "elapsed_s,device,gpu_util\n0,0,1\n0,1,2\n";
  EXPECT_EQ(labelled(log, "elapsed_s,device,power_w\n0,1,20\n0,0,10\n"),
            "elapsed_s,device,power_w,gpu_util\n0,0,10,1\n0,1,20,2\n");
  EXPECT_THAT(labelled(log, "elapsed_s,power_w\n0,30\n"),
              HasSubstr("the samples are of several devices"));
}

TEST(Aligner, AveragesEachDeviceOverTheSensorsWindow) {
  Samples samples = samples_of(
      "elapsed_s,device,sm_active,gpu_util\n"
      "0,a,0,0\n0,b,1,9\n1,a,0,0\n2,a,1,50\n3,a,1,100\n3,b,1,9\n4,a,1,100\n5,a,1,100\n0,a,0.25,"
      "0\n");
  Aligner({.window_s = 2, .lag_s = 0.5}, samples.column_names()).align(samples);
  EXPECT_THAT(values(samples, "sm_active"), ElementsAre(0, 1, 0, 0.25, 0.75, 1, 1, 1, 0.25));
  EXPECT_THAT(values(samples, "gpu_util"), ElementsAre(0, 9, 0, 50, 100, 9, 100, 100, 0));
}

TEST(Aligner, BridgesOnlyShortGaps) {
  const std::string start = "elapsed_s,power_w,sm_active,dram_active\n0,9,0.5,0.1\n0.1,9,,\n";
  Samples samples = samples_of(start + "0.4,9,,0.1\n0.8,9,,0.1\n");
  Aligner aligner({}, samples.column_names());
  aligner.align(samples);
  EXPECT_EQ(table_text(samples), start + "0.4,9,0.5,0.1\n0.8,9,,0.1\n");
  EXPECT_THAT(aligner.bridged(), ElementsAre(false, false, true, false));
}

TEST(Sensor, WindowAndLagAreFoundInASimulatedLog) {
  for (const Preprocessing truth :
       {Preprocessing{1, 0}, Preprocessing{0.5, 0.3}, Preprocessing{2, 1}}) {
    const Preprocessing found = estimate_sensor(
        simulated_log({.window_s = truth.window_s, .lag_s = truth.lag_s, .update_s = 0}));
    EXPECT_EQ(found.window_s, truth.window_s);
    EXPECT_NEAR(found.lag_s, truth.lag_s, 0.03);
  }
  const Preprocessing none =
      estimate_sensor(simulated_log({.window_s = 0.1, .lag_s = 0, .update_s = 0}));
  EXPECT_EQ(none.window_s + none.lag_s, 0);
}

TEST(Windows, LeaveOutTheRamp) {
  std::string log = "elapsed_s,power_w,sm_active\n";
  for (int row = 0; row < 50; ++row) {
    log += fmt::format("{},{},{}\n", row / 10.0, std::clamp(100 + (row - 20) * 20, 100, 300),
                       row < 20 ? 0 : 1);
  }
  EXPECT_EQ(table_text(stable_windows(samples_of(log))),
            "elapsed_s,power_w,sm_active\n1.9,100,0\n4.9,300,1\n");
}

TEST(Prepare, LeavesATableWithNoTimeAlone) {
  const Samples table = sim::sweep_table(find_gpu("t4"), 300);
  const TrainingSet set = prepare_training_set(table, find_gpu("t4"), {});
  EXPECT_EQ(table_text(set.pool), table_text(table));
  EXPECT_TRUE(set.notes.empty());
}

TEST(Predictor, RepeatsTheFitsAlignmentWhereverBatchesAreCut) {
  const sim::SensorOptions slow = {.window_s = 2, .lag_s = 0.5};
  const Fit fit = train(simulated_log(slow), find_gpu("t4"));
  EXPECT_EQ(fit.model.info().preprocessing.window_s, 2);
  EXPECT_THAT(fit.summary.notes, testing::Contains(HasSubstr("steady means")));

  const Samples log = simulated_log(slow, 1);
  Samples untimed = log;
  untimed.remove("timestamp");
  untimed.remove("elapsed_s");
  EXPECT_LT(evaluate(fit.model, log).overall.mape_percent,
            0.8 * evaluate(fit.model, untimed).overall.mape_percent);

  Predictor piecewise(fit.model, log.column_names());
  std::vector<double> watts;
  for (std::size_t begin = 0; begin < log.size(); begin += 7) {
    for (const double value : piecewise.predict(rows_from(log, begin, 7)).watts)
      watts.push_back(value);
  }
  EXPECT_EQ(watts, Predictor(fit.model, log.column_names()).predict(log).watts);
}

}  // namespace
}  // namespace wattbridge::test
