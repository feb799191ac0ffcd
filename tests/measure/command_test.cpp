// `wattbridge calibrate` on simulated nodes, in real time with short runs.

#include <gmock/gmock.h>

#include "fakes/node.hpp"
#include "fakes/simulated_device.hpp"
#include "measure/simulated.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using fake::Node;
using testing::HasSubstr;

const std::string calibrate = "wattbridge calibrate -o out --settle 250ms --hold 100ms";

/// A stress program with three workloads, so that the survey is soon over.
constexpr std::string_view few_workloads = R"(cat > few <<'END'
#!/bin/sh
[ "$1" != --list ] && exec wattbridge-stress "$@"
wattbridge-stress --list | head -n 4
END
chmod +x few
)";

std::vector<std::string> workloads_in(const Node& node) {
  const Samples rows = read_samples(node.folder().path("out/samples.csv"));
  std::vector<std::string> names(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) names[row] = rows.text_at("workload", row);
  return names;
}

fake::SimulatedDevice device_of(const Node& node, int index = 0) {
  return {node.folder().path(), index, ""};
}

TEST(Calibrate, MakesAModelThatPredictsUnseenWorkloads) {
  const Node node("hopper\n");
  const test::Finished done = node.run(calibrate + " --error 20%");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("note: skipped nvlink: no other visible GPU"));
  EXPECT_THAT(done.err, HasSubstr("within the budget"));
  EXPECT_THAT(done.err, Not(HasSubstr("something else")));
  EXPECT_EQ(workloads_in(node).size(), test::stress_plan().survey.size() - 1);
  const Model model = load_model(node.folder().path("out/model.json"));
  const Metrics unseen = evaluate(model, test::unseen_workloads(find_gpu("h100-sxm5"))).overall;
  EXPECT_GT(read_samples(node.folder().path("out/samples.csv")).number_at("duration_s", 1), 0);
  EXPECT_EQ(unseen.rows, 84);
  EXPECT_LT(unseen.mape_percent, 8);
  RecordProperty("mape_percent", std::to_string(unseen.mape_percent));
}

TEST(Calibrate, TimesALoadByTheWorkThatItsCountersShow) {
  const auto seconds = [](double fp32, double dram, double clock_mhz) {
    Samples row(1);
    row.add_numbers("fp32_active")[0] = fp32;
    row.add_numbers("dram_active")[0] = dram;
    row.add_numbers("sm_clock_mhz")[0] = clock_mhz;
    return seconds_per_work(row, find_gpu("a100-sxm4-80gb"));
  };
  EXPECT_NEAR(seconds(1, 0, 1410), 1 / 19.5, 1e-4);
  EXPECT_NEAR(seconds(0.8, 0.05, 705) / seconds(0.8, 0.1, 1410), 2, 1e-9);
  EXPECT_NEAR(seconds(0.2, 0.9, 705) / seconds(0.1, 0.9, 1410), 1, 1e-9);
  EXPECT_TRUE(is_missing(seconds(0, 0, 1410)));
}

TEST(Record, WritesTheDurationOfACommandThatSucceeded) {
  const Node node("hopper\n");
  node.run("wattbridge record -o ok.csv -- sleep 0.3; wattbridge record -o failed.csv -- false");
  const Samples ok = read_samples(node.folder().path("ok.csv"));
  EXPECT_GT(ok.number_at("duration_s", ok.size() - 1), 0.1);
  EXPECT_THAT(read_samples(node.folder().path("failed.csv")).numbers("duration_s"),
              testing::Each(testing::IsNan()));
}

TEST(Calibrate, UnderSlurmUsesItsOwnGpuAndAnswersSigtermWithAModel) {
  const Node node("plain\nada\n");
  const auto until = [&](int runs) {
    return node
        .run(fmt::format(R"(: > log
      SLURM_JOB_ID=31 CUDA_VISIBLE_DEVICES=0 {} 2> log &
      wait_for 'grep -q "^  {} " log'; kill -TERM $!; wait $!; echo "status $?"; cat log)",
                         calibrate, runs))
        .out;
  };
  const std::string log = until(4);
  for (const char* words :
       {"status 0", "calibrating device 1", "no pipe counters", "drafted", "stopped by a signal"}) {
    EXPECT_THAT(log, HasSubstr(words));
  }
  EXPECT_EQ(load_model(node.folder().path("out/model.json")).info().gpu.name,
            "NVIDIA Simulated 9000");
  EXPECT_EQ(read_samples(node.folder().path("out/samples.csv")).text_at("job", 0), "31");
  EXPECT_EQ(device_of(node, 1).current().counters.gr_active, 0);
  EXPECT_EQ(device_of(node, 0).mean(0, fake::now()).counters.gr_active, 0);

  const std::size_t before = workloads_in(node).size();
  EXPECT_THAT(until(static_cast<int>(before) + 1), HasSubstr("going on from the"));
  EXPECT_EQ(workloads_in(node).at(before), test::stress_plan().survey[before].name());
}

TEST(Calibrate, RefusesAGpuThatSomethingElseIsUsing) {
  const test::Finished done = Node("hopper stranger\n").run(calibrate);
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("error: something else is using device 0"));
}

TEST(Calibrate, FreesTheClockOnEveryWayOut) {
  for (const char* signal : {"TERM", "KILL"}) {
    const Node node("hopper root\n");
    const test::Finished done = node.run(fmt::format(R"({}
      clock() {{ wattbridge record -o - --duration 1ms | grep -q ",$1,2619,"; }}
      {} --stress ./few --clocks 900 &
      wait_for 'grep -qs 900MHz out/samples.csv && clock 900'; kill -{} $!; wait $!
      wait_for '! clock 900')",
                                                     few_workloads, calibrate, signal));
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_EQ(device_of(node).locked_mhz(), 0) << signal;
  }
}

TEST(Calibrate, KeepsAModelWhenTheGpuIsLost) {
  const Node node("hopper lost-after=20\n");
  const test::Finished done = node.run(calibrate);
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err, HasSubstr("GPU is lost"));
  EXPECT_EQ(load_model(node.folder().path("out/model.json")).info().origin.labels,
            workloads_in(node).size());
}

TEST(Calibrate, MeasuresASweepThroughDcgmUntilTheTimeIsUp) {
  const Node node("plain\n", true);
  node.folder().write("sweep.json", R"({"format": "wattbridge-sweep", "version": 1, "workloads": [
      {"name": "net", "command": ["wattbridge-stress", "matmul", "--size", "{size}"], "sizes": [512],
       "ready": "ready"},
      {"name": "typo", "command": ["sh", "-c", "echo No module named torch; exit 3"]},
      {"name": "short", "command": ["wattbridge-stress", "dram", "--duration", "50ms"],
       "duration": "400ms"}]})");
  const test::Finished done = node.run(std::string(few_workloads) + calibrate +
                                       " --stress ./few --sweep sweep.json --time 7s");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.err, HasSubstr("skipped typo: it exited with status 3: No module named torch"));
  EXPECT_THAT(done.err, HasSubstr("the time is up"));
  const std::vector<std::string> names = workloads_in(node);
  ASSERT_THAT(names, testing::IsSupersetOf({"net/512", "short"}));
  const Samples rows = read_samples(node.folder().path("out/samples.csv"));
  EXPECT_GT(rows.number_at("fp32_active", std::ranges::find(names, "net/512") - names.begin()),
            0.3);
  EXPECT_GT(rows.number_at("dram_active", std::ranges::find(names, "short") - names.begin()), 0.1);
}

TEST(Calibrate, GivesUpOnCountersThatStickAtZero) {
  const Node node("plain dcgm-stuck\n", true);
  const test::Finished done = node.run(calibrate);
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.err,
              HasSubstr("3 runs in a row failed, the last because the pipe counters read"));
}

TEST(Calibrate, RefusesWhatCannotWorkBeforeMeasuring) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"plain", "--clocks 900", "That takes root"},
      {"plain root", "--clocks 9000", "goes up to"},
      {"plain mig", "", "has MIG on"},
      {"plain no-power no-energy", "", "does not report its power"},
      {"plain no-cuda", "", "cannot start CUDA"},
      {"plain", "--stress true", "gives no workloads"}};
  for (const auto& [traits, arguments, message] : cases) {
    const Node node(traits);
    const test::Finished done = node.run(fmt::format("{} {}", calibrate, arguments));
    EXPECT_EQ(done.status, 1) << message;
    EXPECT_THAT(done.err, HasSubstr(message));
    EXPECT_EQ(node.run("test -e out/samples.csv").status, 1);
  }
}

}  // namespace
}  // namespace wattbridge
