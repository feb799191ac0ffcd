#include "measure/calibration_loop.hpp"

#include <filesystem>

#include <gmock/gmock.h>

#include "measure/choice.hpp"
#include "measure/simulated.hpp"
#include "measure/steady.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Calibrating : public testing::Test {
 protected:
  LoopResult run(const Plan& plan, std::size_t runs, const LoopOptions& options = {}) {
    test::SimulatedRunner runner(gpu_, runs);
    CalibrationFolder folder(dir_.path("out"), gpu_, gpu_.name);
    const LoopResult result = run_calibration_loop(plan, runner, folder, gpu_, options);
    samples_ = folder.samples();
    return result;
  }

  double unseen_error(unsigned mhz = 0) const {
    const Model model = load_model(dir_.path("out/model.json"));
    return evaluate(model, test::unseen_workloads(gpu_, mhz)).overall.mape_percent;
  }

  Gpu gpu_ = find_gpu("a100-sxm4-40gb");
  test::TempDir dir_;
  Samples samples_;
};

TEST_F(Calibrating, ChosenRunsTeachTheModelOtherClocks) {
  const Plan plan = test::stress_plan({}, {800, 1100});
  run(plan, plan.survey.size());
  const double before = unseen_error(950);
  EXPECT_EQ(run(plan, 8).ending, Ending::stopped);
  ASSERT_EQ(samples_.size(), plan.survey.size() + 8);
  EXPECT_THAT(samples_.text_at("workload", plan.survey.size()), HasSubstr("MHz"));
  EXPECT_LT(unseen_error(950), before);
  EXPECT_LT(unseen_error(950), 7);
}

TEST_F(Calibrating, ResumingGivesTheSameModelAsOneGo) {
  const Plan plan = test::stress_plan();
  run(plan, plan.survey.size() + 2);
  const std::string whole = dir_.read("out/model.json");
  std::filesystem::remove_all(dir_.path("out"));
  EXPECT_THAT(run(plan, 10).summary.warnings, Contains(HasSubstr("the survey has 39 runs to go")));
  run(plan, plan.survey.size() + 2 - 10);
  EXPECT_EQ(dir_.read("out/model.json"), whole);
}

TEST_F(Calibrating, EndsAtTheErrorBudgetOrTheLastCandidate) {
  Plan plan = test::stress_plan();
  plan.candidates.resize(2);
  const LoopResult loose = run(plan, 1000, {.error_percent = 50});
  EXPECT_EQ(loose.ending, Ending::accurate);
  EXPECT_EQ(samples_.size(), plan.survey.size());
  EXPECT_EQ(loose.summary.info.origin.peaks, "calibration");
  EXPECT_EQ(run(plan, 1000, {.error_percent = 0.001}).ending, Ending::exhausted);
  EXPECT_EQ(samples_.size(), plan.survey.size() + 2);
}

TEST_F(Calibrating, ProtectsWhatIsInTheFolder) {
  EXPECT_THAT(test::error_of([&] { run(test::stress_plan(), 2); }),
              HasSubstr("too few for a model"));
  const auto open = [&](const std::string& name, const Gpu& gpu) {
    return test::error_of([&] { CalibrationFolder(dir_.path(name), gpu, gpu.name); });
  };
  EXPECT_THAT(open("out", find_gpu("t4")), HasSubstr("and this GPU is"));
  const CalibrationFolder first(dir_.path("out"), gpu_, gpu_.name);
  EXPECT_EQ(first.samples().size(), 2);
  EXPECT_THAT(open("out", gpu_), HasSubstr("another calibration"));
  dir_.write("model.json", "mine");
  EXPECT_THAT(open("", gpu_), HasSubstr("would be overwritten"));
  dir_.write("samples.csv", "gpu_util,power_w\n1,50\n");
  EXPECT_THAT(open("", gpu_), HasSubstr("samples.csv is not from a calibration"));
  dir_.write("samples.json", dir_.read("out/samples.json"));
  dir_.write("samples.csv", "workload,run,power_w,my_note\na,1,50,x\n");
  EXPECT_THAT(open("", gpu_), HasSubstr("samples.csv is not from a calibration"));
  EXPECT_TRUE(CalibrationFolder(dir_.path(), gpu_, gpu_.name, true).samples().empty());
}

TEST_F(Calibrating, ForecastsMatchWhatCandidatesThenDo) {
  const Plan plan = test::stress_plan();
  run(plan, plan.survey.size());
  const Samples expected = forecast(plan.candidates, samples_);
  test::SimulatedRunner runner(gpu_, plan.candidates.size());
  for (std::size_t i = 0; i < plan.candidates.size(); ++i) {
    const Samples row = runner.measure(plan.candidates[i]).row;
    for (const char* name :
         {"gr_active", "sm_active", "fp32_active", "tensor_active", "dram_active"}) {
      EXPECT_NEAR(expected.number_at(name, i), row.number_at(name, 0), 0.1)
          << plan.candidates[i].name() << ' ' << name;
    }
  }
  EXPECT_THAT(forecast({{.parts = {{"never-run"}}}}, samples_).number_at("sm_active", 0),
              testing::IsNan());
}

TEST(Plan, StartsWithABalancedSample) {
  std::vector<std::string> names;
  for (const wattbridge::Run& run : test::stress_plan().survey) names.push_back(run.name());
  names.resize(5);
  EXPECT_THAT(names, ElementsAre("idle", "fp32", "cublas-fp16/4096", "dram", "stencil2d/2048"));
  EXPECT_THAT(test::error_of([] { test::stress_plan({}, {900, 900}); }),
              HasSubstr("two runs are named"));
}

Samples trace(const std::vector<double>& watts) {
  Samples rows;
  rows.set_numbers("power_w", watts);
  for (std::size_t row = 0; row < watts.size(); ++row) {
    rows.add_numbers("timestamp")[row] = static_cast<double>(row);
  }
  return rows;
}

TEST(Steady, TakesTheBusiestPlateauAndNotARampOrThePausesBetweenBursts) {
  const auto watts = [](const std::vector<double>& values) {
    const auto row = busiest_steady_window(trace(values), Seconds(3));
    return row ? row->number_at("power_w", 0) : 0;
  };
  EXPECT_EQ(watts({60, 60, 60, 100, 150, 250, 299, 301, 300}), 300);
  EXPECT_EQ(watts({60, 100, 140, 180, 220, 260}), 0);
  EXPECT_EQ(watts({60, 60, 60, 300, 60, 300}), 0);
}

TEST(Sweep, ExpandsSizesAndItsOwnFolder) {
  const Sweep sweep = load_sweep(test::source_path("tests/data/sweep-v1.json"));
  ASSERT_EQ(sweep.size(), 2);
  EXPECT_EQ(sweep[0][1].name(), "lud/graphs_big one.txt");
  EXPECT_THAT(sweep[0][0].outside.words,
              ElementsAre("echo", test::source_path("tests/data") + "/2048", "-s2048"));
  EXPECT_EQ(sweep[0][0].outside.duration, Seconds(20));
  EXPECT_EQ(sweep[1][0].name(), "server");
  EXPECT_EQ(sweep[1][0].outside.ready, "listening");
  EXPECT_EQ(load_sweep(test::source_path("examples/calibrate/sweep.json"))[1][2].name(),
            "transformer/64");
}

TEST(Sweep, NamesWhatIsWrong) {
  const test::TempDir dir;
  const auto error = [&](const std::string& entry, const std::string& version = "1") {
    const std::string path =
        dir.write("s.json", R"({"format": "wattbridge-sweep", "version": )" + version +
                                R"(, "workloads": [)" + entry + "]}");
    return test::error_of([&] { load_sweep(path); });
  };
  EXPECT_THAT(error("", "2"), HasSubstr("newer"));
  EXPECT_THAT(error(R"({"name": "a", "command": ["true"], "size": [1]})"),
              HasSubstr("workloads[0] has the key"));
  EXPECT_THAT(error(R"({"name": "a", "command": ["true"], "sizes": [1]})"), HasSubstr("no {size}"));
  EXPECT_THAT(error(R"({"name": "a", "command": ["true", "{size}"]})"), HasSubstr("no sizes"));
  EXPECT_THAT(error(R"({"name": "a/b", "command": ["true"]})"), HasSubstr("no slash"));
  EXPECT_THAT(error(R"({"name": "a", "command": []})"), HasSubstr("command is empty"));
  EXPECT_THAT(error(R"({"name": "a", "command": ["./absent"]})"), HasSubstr("not a program"));
  EXPECT_THAT(error(R"({"name": "a", "command": ["true"], "duration": "5"})"), HasSubstr("unit"));
}

}  // namespace
}  // namespace wattbridge
