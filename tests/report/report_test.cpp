#include "wattbridge/report.hpp"

#include <gmock/gmock.h>

#include "io/json.hpp"
#include "io/read_file.hpp"
#include "report/charts.hpp"
#include "sim/tables.hpp"
#include "support/run.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::report {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::string_view markup_name = "<b onclick=\"x\">&";
constexpr std::string_view escaped_name = "&lt;b onclick=&quot;x&quot;&gt;&amp;";

auto is_a_sound_page() {
  return AllOf(StartsWith("<!DOCTYPE html>"), Not(HasSubstr("nan")), Not(HasSubstr("inf%")),
               Not(HasSubstr("<script")), Not(HasSubstr("://")), Not(HasSubstr(markup_name)));
}

Samples renamed(Samples samples) {
  TextColumn& workloads = samples.add_text(column::workload);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    workloads.set(row, std::string(markup_name).append(workloads[row]));
  }
  return samples;
}

TEST(Axis, EndsOnRoundNumbersWhateverTheRange) {
  EXPECT_THAT(Axis::covering(0, 23).ticks, ElementsAre(0, 5, 10, 15, 20, 25));
  EXPECT_THAT(Axis::covering(-130, 100).ticks, ElementsAre(-150, -100, -50, 0, 50, 100));
  EXPECT_EQ(Axis::covering(missing, missing).percent(0.5), 50);
  EXPECT_GT(Axis::covering(70, 70).high, 70);
  EXPECT_NEAR(Axis::at({5, 10, 20}).percent(10), 50, 1e-9);
}

TEST(Charts, BarsAreToScaleAndKeepTheirFigureWhenBroken) {
  const std::vector<Bar> bars = {{"a", "blue", 5}, {"b", "blue", 300}, {"c", "blue"}};
  EXPECT_THAT(bar_chart(bars, {.limit = 20}).markup(),
              AllOf(HasSubstr(R"(width="25.0%")"), HasSubstr(R"(width="100.0%")"),
                    HasSubstr(">300%<"), HasSubstr(">gap<")));
}

TEST(Charts, AMissingPointBreaksTheLine) {
  const Series series{Mark::trace, "ink", {{0, 0}, {1, 5}, {2}, {3, 10}}};
  EXPECT_THAT(xy_chart({{0, 4}, {0, 10}, "x", {series}}).markup(),
              HasSubstr(R"(d="M0.00 100.0h0L25.00 50.0M75.00 0.0h0")"));
}

TEST(StudyReport, HoldsEveryFigureAndKeepsUsersTextAsText) {
  const auto platform = [](std::string_view id, std::size_t rows, std::string_view name) {
    return Platform{renamed(sim::sweep_table(find_gpu(id), rows)), find_gpu(id), std::string(name)};
  };
  const std::vector sources = {platform("v100-pcie", 84, "")};
  const std::vector targets = {platform("t4", 84, markup_name), platform("l4", 1, "=tiny")};
  const Study study =
      run_study(sources, targets, {.repeats = 1, .curve_percents = {20}, .curve_counts = {500}});
  const std::string page = html_report(study);
  EXPECT_THAT(page, is_a_sound_page());
  EXPECT_THAT(page, AllOf(HasSubstr(escaped_name), HasSubstr("<mark>Simulated data"),
                          HasSubstr("<h1>On simulated data"), HasSubstr("Random rows"),
                          HasSubstr("Share of labels"), HasSubstr("Gain against distance"),
                          HasSubstr("Predicted by Gated"), HasSubstr("inside the 90% interval"),
                          HasSubstr("The source's own row"), HasSubstr("=tiny cannot be cut")));
  EXPECT_THAT(study.csv(), HasSubstr(",'=tiny,"));
}

TEST(EvaluationReport, HasATimelineForEachDeviceOnlyIfTheLogHasTime) {
  const Gpu gpu = find_gpu("t4");
  const Samples sweep = sim::sweep_table(gpu, 84);
  const Model model = train(sweep, gpu).model;
  EXPECT_THAT(html_report(model, sweep), AllOf(is_a_sound_page(), Not(HasSubstr("over time"))));

  Samples log = renamed(sim::log_table(gpu, {.duration_s = 2000}));
  log.add_text(column::device).set(7, markup_name);
  log.add_numbers(column::power)[9] = missing;
  EXPECT_THAT(html_report(model, log),
              AllOf(is_a_sound_page(), HasSubstr("On 1,999 simulated samples"),
                    HasSubstr("device 0<"), HasSubstr(std::string("device ").append(escaped_name)),
                    HasSubstr("Minutes since"), HasSubstr("1 with no label")));
}

/// Every key of `old`, at any depth, is still there.
void expect_keys_kept(const JsonField& old, const JsonField& now) {
  if (old.is_array() && !old.items().empty()) {
    expect_keys_kept(old.items().front(), now.items().at(0));
  } else if (old.is_object()) {
    for (const std::string& key : old.keys()) {
      EXPECT_THAT(now.keys(), ::testing::Contains(key));
      const bool has_fields = old.find(key) && key != "workload_mape_percent";
      if (has_fields) expect_keys_kept(old[key], now[key]);
    }
  }
}

constexpr std::string_view small_study =
    "wattbridge simulate --gpu v100-pcie --gpu t4 --gpu l4 --samples 84 -o sim && "
    "wattbridge study --repeats 1 --split workloads --curve-percents none --curve-counts 8 "
    "--no-ablations --source sim/v100-pcie.csv ";

TEST(Commands, AStudyWritesItsFilesAndKeepsTheFirstFormat) {
  const test::TempDir dir;
  const auto done = test::run(dir, std::string(small_study) +
                                       "--target sim/t4.csv sim/l4.csv "
                                       "--peaks sim/calibration/*.csv -o new/out");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, AllOf(StartsWith("On simulated data"), HasSubstr("Mean of 2 targets")));
  EXPECT_THAT(dir.read("new/out/report.html"), is_a_sound_page());

  const std::string old_csv = read_file(test::source_path("tests/data/study/v1.csv"));
  EXPECT_THAT(dir.read("new/out/results.csv"), StartsWith(old_csv.substr(0, old_csv.find('\n'))));
  const Json old = Json::parse(read_file(test::source_path("tests/data/study/v1.json")), "v1");
  const Json now = Json::parse(dir.read("new/out/results.json"), "results.json");
  expect_keys_kept(JsonField(old, "v1"), JsonField(now, "results.json"));
}

TEST(Commands, AStudyRefusesBadArgumentsAndSparesItsInputs) {
  const test::TempDir dir;
  dir.write("results.csv", "sm_active,power_w\n0.5,100\n");
  const auto failure = [&](std::string_view arguments) {
    const auto done = test::run(dir, std::string(small_study).append(arguments));
    return std::to_string(done.status) + ": " + done.err;
  };
  EXPECT_THAT(failure("--target results.csv -o out"),
              AllOf(StartsWith("1: "), HasSubstr("results.csv: the samples do not say which GPU"),
                    HasSubstr("--target-gpu")));
  EXPECT_THAT(failure("--target results.csv --target-gpu t4 l4 -o out"),
              AllOf(StartsWith("2: "), HasSubstr("names 2 GPUs for 1 table")));
  EXPECT_THAT(failure("--target sim/t4.csv -o -"),
              AllOf(StartsWith("2: "), HasSubstr("needs the name of a folder")));
  EXPECT_THAT(failure("--target results.csv --target-gpu t4 -o ."),
              AllOf(testing::ContainsRegex("^[12]: "), HasSubstr("results.csv")));
  EXPECT_EQ(dir.read("results.csv"), "sm_active,power_w\n0.5,100\n");
}

TEST(Commands, EvaluateWritesAReportAndPrintsTheSameFigures) {
  const test::TempDir dir;
  const auto plain = test::run(dir,
                               "wattbridge simulate --gpu t4 --samples 84 -o . && "
                               "wattbridge train t4.csv -o m.json && "
                               "wattbridge evaluate m.json logs/t4.csv --json");
  const auto reported =
      test::run(dir, "wattbridge evaluate m.json - --json --report r.html < logs/t4.csv");
  ASSERT_EQ(reported.status, 0) << reported.err;
  EXPECT_EQ(reported.out, plain.out);
  EXPECT_THAT(plain.out, HasSubstr(R"("simulated": true)"));
  EXPECT_THAT(dir.read("r.html"), HasSubstr("Power over time"));

  const std::string model = dir.read("m.json");
  const auto refused = test::run(dir, "wattbridge evaluate m.json t4.csv --report m.json");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, AllOf(HasSubstr("error: "), HasSubstr("m.json")));
  EXPECT_EQ(dir.read("m.json"), model);
}

}  // namespace
}  // namespace wattbridge::report
