#include "serve/service.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/text.hpp"
#include "energy/linear_model.hpp"
#include "io/json.hpp"
#include "io/read_file.hpp"
#include "model/model_text.hpp"
#include "numeric/random.hpp"
#include "sim/tables.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/model_file.hpp"

namespace wattbridge::serve {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::string text_of(const Reply& reply) { return join(*reply.body, ""); }

/// A service with a clock and a feed that the test drives.
class Rig {
 public:
  explicit Rig(FleetOptions options = {.models = {test::linear_model()}, .recalibrate = false}) {
    restart(std::move(options));
  }

  /// As after a kill: nothing is saved on the way out.
  void restart(FleetOptions options) {
    options.log = [this](const std::string& line) { log.push_back(line); };
    service.reset();
    service.emplace([this] { return rows_ ? *rows_ : throw Error("down"); }, std::move(options),
                    [this] { return time_s; });
  }

  /// No rows stand for an exporter that is down.
  void poll(std::optional<Samples> rows, double step_s = 1) {
    rows_ = std::move(rows);
    time_s += step_s;
    service->poll();
    service->wait_for_fits();
  }

  std::string page() const { return text_of(service->metrics()); }

  /// The sum of a metric's series that contain `label`, or missing if there are none.
  double sum(std::string_view metric, std::string_view label = {}) const {
    const std::string text = page();
    double total = missing;
    for (const std::string_view line : split(text, '\n')) {
      if (line.substr(0, line.find_first_of("{ ")) != fmt::format("wattbridge_{}", metric) ||
          line.find(label) == std::string_view::npos) {
        continue;
      }
      total = std::fmax(total, 0) + std::stod(std::string(line.substr(line.rfind(' '))));
    }
    return total;
  }

  double time_s = 1.8e9;
  std::vector<std::string> log;
  std::optional<Service> service;

 private:
  std::optional<Samples> rows_;
};

Samples board(std::string_view pod, double power_w = 250, double energy_j = missing) {
  Samples row(1);
  row.add_text(column::gpu).fill(test::linear_part);
  row.add_text(column::device_uuid).fill("GPU-1");
  row.add_text(column::pod).fill(pod);
  row.add_numbers(column::power)[0] = power_w;
  row.add_numbers(column::energy)[0] = energy_j;
  row.add_numbers("sm_active")[0] = 1;
  row.add_numbers("dram_active")[0] = 0;
  return row;
}

TEST(Service, SharesSumToTheSensorOrElseToTheModel) {
  Rig rig;
  EXPECT_EQ(rig.service->readiness().status, 503);
  rig.poll(board("a", 300));
  EXPECT_EQ(rig.service->readiness().status, 200);
  EXPECT_DOUBLE_EQ(rig.sum("power_watts"), 300);
  EXPECT_DOUBLE_EQ(rig.sum("power_watts", R"(pod="a",share="tenant")"), 240);
  EXPECT_NEAR(rig.sum("power_high_watts", "tenant"), 240 + 1.645 * 0.15 * 60, 0.01);
  EXPECT_NEAR(rig.sum("model_error_ratio"), 50 / 300.0, 1e-9);

  rig.poll(board("a", missing));
  EXPECT_DOUBLE_EQ(rig.sum("power_watts"), 250);
  EXPECT_LT(rig.sum("power_low_watts", "tenant"), 0.8 * 200);
}

TEST(Service, LabelsStayText) {
  Rig rig;
  rig.poll(board("a\"} 1\nevil\\\xff"));
  EXPECT_THAT(rig.page(), HasSubstr("pod=\"a\\\"} 1\\nevil\\\\\xEF\xBF\xBD\","));
}

TEST(Service, APodThatLeftLosesItsPowerAtOnceAndItsEnergyLater) {
  Rig rig;
  rig.poll(board("a"));
  rig.poll(board("a"));
  rig.poll(board("b"));
  EXPECT_TRUE(is_missing(rig.sum("power_watts", R"(pod="a")")));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", R"(pod="a")"), 200);

  for (int k = 0; k < 200; ++k) rig.poll(board(fmt::format("pod-{}", k)), 10);
  EXPECT_THAT(rig.page(), Not(HasSubstr(R"(pod="a")")));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", "tenant"), 7 * 2000);
  EXPECT_DOUBLE_EQ(rig.sum("board_energy_joules_total"), 250 * 2002);
}

TEST(Service, AnOutageEndsThePowerSeriesAndCountsAsAGap) {
  Rig rig;
  rig.poll(board("a"));
  rig.poll({});
  EXPECT_EQ(rig.sum("source_up"), 0);
  EXPECT_EQ(rig.sum("power_watts"), 250);
  rig.poll({});
  rig.poll(Samples());
  EXPECT_TRUE(is_missing(rig.sum("power_watts")));
  EXPECT_EQ(rig.service->readiness().status, 503);
  rig.poll({}, 96);
  EXPECT_THAT(rig.page(), Not(HasSubstr("GPU-1")));

  rig.poll(board("a"));
  EXPECT_EQ(rig.sum("board_gap_seconds_total"), 100);
  EXPECT_EQ(rig.sum("energy_joules_total"), 0);
  EXPECT_EQ(rig.sum("source_failures_total"), 4);
  EXPECT_THAT(rig.log, testing::ElementsAre(HasSubstr("down"), HasSubstr("works again")));
}

FleetOptions saving_to(const test::TempDir& folder) {
  return {.models = {test::linear_model()}, .recalibrate = false, .state_folder = folder.path()};
}

TEST(State, EnergyIsCountedOnceAcrossARestart) {
  const test::TempDir folder;
  Rig rig(saving_to(folder));
  rig.poll(board("a", 250, 1000));
  rig.poll(board("a", 250, 1250));
  rig.restart(saving_to(folder));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total"), 250);
  rig.poll(board("a", 250, 26250), 100);
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total"), 25250);
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", R"(pod="a")"), 101 * 200);
}

TEST(State, TotalsStandStillWhileTheyCannotBeSaved) {
  const test::TempDir folder;
  Rig rig(saving_to(folder));
  rig.poll(board("a"));
  rig.poll(board("a"));
  std::filesystem::remove_all(folder.path());
  rig.poll(board("a"));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total"), 250);
  EXPECT_EQ(rig.sum("state_save_failures_total"), 1);
  std::filesystem::create_directory(folder.path());
  rig.poll(board("a"));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total"), 750);
}

TEST(State, ReadsFormatVersion1) {
  const test::TempDir folder;
  folder.write("energy.jsonl", read_file(test::source_path("tests/data/state/v1/energy.jsonl")));
  Rig rig(saving_to(folder));
  rig.poll(board("a", 250, 9250));
  EXPECT_DOUBLE_EQ(rig.sum("board_energy_joules_total"), 5250);
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", R"(pod="a")"), 4000 + 190);
}

TEST(State, KeepsADamagedFileAndRefusesANewerOneOrASecondProcess) {
  const test::TempDir folder;
  folder.write("energy.jsonl", "{\"format\":");
  Rig rig(saving_to(folder));
  EXPECT_THAT(rig.log, Contains(HasSubstr("energy.jsonl:1")));
  EXPECT_EQ(folder.read("energy.jsonl.damaged"), "{\"format\":");
  EXPECT_THAT(test::error_of([&] { Rig second(saving_to(folder)); }), HasSubstr("is in use"));

  folder.write("energy.jsonl", R"({"format":"wattbridge-state","version":2})");
  EXPECT_THAT(test::error_of([&] { rig.restart(saving_to(folder)); }), HasSubstr("version 2"));
}

TEST(PredictRoute, AnswersByPartOrByDevice) {
  Rig rig;
  rig.poll(board("a"));
  for (const char* subject : {R"("gpu": "a100-sxm4-40gb")", R"("device": "GPU-1")"}) {
    const Json reply = Json::parse(
        text_of(rig.service->predict(fmt::format(
            R"({{{}, "samples": [{{"sm_active": 0.5, "dram_active": 0.2}}, {{}}]}})", subject))),
        "reply");
    const auto rows = JsonField(reply, "reply")["predictions"].items();
    EXPECT_DOUBLE_EQ(rows.at(0)["predicted_w"].number(), 170);
    EXPECT_FALSE(rows.at(1).find("predicted_w"));
    EXPECT_THAT(rows.at(1)["flags"].texts(), Contains("no_counters"));
  }
}

TEST(PredictRoute, NamesWhatIsWrong) {
  Rig rig;
  const auto error = [&](const char* body) {
    return test::error_of([&] { rig.service->predict(body); });
  };
  EXPECT_THAT(error(R"({"gpu": "t4", "samples": [{"sm_active": 87}]})"),
              HasSubstr("samples[0].sm_active"));
  EXPECT_THAT(error(R"({"gpu": "t4", "samples": [{"power_w": 1}]})"), HasSubstr("not a counter"));
  EXPECT_THAT(error(R"({"samples": [{}]})"), HasSubstr("either gpu or device"));
  EXPECT_EQ(rig.service->predict(R"({"gpu": "abacus", "samples": [{"sm_active": 1}]})").status,
            404);
}

/// Simulated work that comes round again, eight kinds for four polls each.
class Replay {
 public:
  /// The mean relative error of the served predictions.
  double run(Rig& rig, std::size_t polls, double factor) {
    double error = 0;
    for (std::size_t k = 0; k < polls; ++k, ++poll_) {
      Samples row = work_.select(std::vector{poll_ / 4 % 8 * 29});
      row.add_text(column::device_uuid).fill("GPU-1");
      double& watts = row.add_numbers(column::power)[0];
      watts *= factor * (1 + 0.01 * random_.normal());
      rig.poll(row);
      error += std::abs(rig.sum("board_predicted_watts") / watts - 1) / static_cast<double>(polls);
    }
    return error;
  }

 private:
  Samples work_ = sim::sweep_table(find_gpu("t4"), 240);
  Random random_{1};
  std::size_t poll_ = 0;
};

void expect_a_step_to_be_corrected(Rig& rig) {
  Replay replay;
  replay.run(rig, 128, 1);
  EXPECT_LT(replay.run(rig, 32, 1), 0.04);
  EXPECT_EQ(rig.sum("model_drifts_total"), 0);
  EXPECT_GT(replay.run(rig, 8, 1.15), 0.09);
  EXPECT_EQ(rig.sum("model_drifts_total"), 1);
  replay.run(rig, 24, 1.15);
  EXPECT_LT(replay.run(rig, 32, 1.15), 0.04) << join(rig.log, "\n");
  EXPECT_EQ(rig.sum("model_drifts_total"), 1);
}

TEST(Recalibration, StartsFromThePriorCorrectsAStepAndSurvivesARestart) {
  const test::TempDir folder;
  Rig rig({.state_folder = folder.path()});
  expect_a_step_to_be_corrected(rig);

  const std::string id = load_model(folder.path("models/GPU-1.json")).id();
  EXPECT_EQ(model_from_text(text_of(rig.service->model_file("GPU-1"))).id(), id);
  rig.restart({.state_folder = folder.path()});
  EXPECT_LT(Replay().run(rig, 4, 1.15), 0.04);
  EXPECT_EQ(rig.sum("model_info", id), 1);
  EXPECT_GE(rig.sum("model_labels"), 7);
}

TEST(Recalibration, FitsAGatedHeadOverTheGivenBase) {
  const Gpu t4 = find_gpu("t4");
  Rig rig({.models = {train(sim::sweep_table(t4, 240, 5), t4, {.method = Method::gated}).model}});
  expect_a_step_to_be_corrected(rig);
  EXPECT_EQ(rig.sum("model_info", R"(method="gated",origin="calibrated")"), 1);
}

TEST(Recalibration, ABoardWithNoSensorTakesItsSiblingsModel) {
  Rig rig(FleetOptions{});
  Replay().run(rig, 32, 1.3);
  Samples blind = sim::sweep_table(find_gpu("t4"), 240).select(std::vector<std::size_t>{0});
  blind.remove(column::power);
  blind.add_text(column::device_uuid).fill("GPU-2");
  rig.poll(blind);
  EXPECT_EQ(rig.sum("model_info", R"(origin="sibling")"), 1);
}

}  // namespace
}  // namespace wattbridge::serve
