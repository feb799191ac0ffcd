#include "serve/service.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/text.hpp"
#include "energy/linear_model.hpp"
#include "io/json.hpp"
#include "io/read_file.hpp"
#include "model/headed_model.hpp"
#include "model/model_text.hpp"
#include "numeric/random.hpp"
#include "serve/service_rig.hpp"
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

TEST(Service, FurtherLabelsGetValidNamesOfTheirOwn) {
  const test::TempDir folder;
  Rig rig(saving_to(folder));
  Samples row = board("a");
  for (const char* name : {"team", "k8s.io/\"app", "k8s_io__app", "share", "2nd", "__name__"}) {
    row.add_text(name).fill("x");
  }
  rig.poll(row);
  rig.restart(saving_to(folder));
  EXPECT_THAT(rig.page(), HasSubstr(R"(pod="a",label_2nd="x",label___name__="x",k8s_io__app="x",)"
                                    R"(label_k8s_io__app="x",label_share="x",team="x",share=)"));
}

TEST(Service, APodThatLeftLosesItsPowerAtOnceAndItsEnergyLater) {
  Rig rig;
  rig.poll(board("a"));
  rig.poll(board("a"));
  rig.poll(board("b"));
  EXPECT_TRUE(is_missing(rig.sum("power_watts", R"(pod="a")")));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", R"(pod="a")"), 200);

  for (int k = 0; k < 200; ++k) {
    rig.poll(board(fmt::format("pod-{}", k)), 10);
    rig.page();
  }
  EXPECT_THAT(rig.page(), Not(HasSubstr(R"(pod="a")")));
  EXPECT_DOUBLE_EQ(rig.sum("energy_joules_total", "tenant"), 8 * 2000);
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
  EXPECT_THAT(error(R"({"gpu": "t4", "samples": [{"watts": 1}]})"),
              HasSubstr("no column of the sample table"));
  EXPECT_THAT(error(R"({"samples": [{}]})"), HasSubstr("either gpu or device"));
  EXPECT_EQ(rig.service->predict(R"({"gpu": "abacus", "samples": [{"sm_active": 1}]})").status,
            404);
}

/// Simulated work that comes round again, eight kinds for four polls each.
class Replay {
 public:
  /// The mean relative error of the served predictions.
  double run(Rig& rig, std::size_t polls, double factor, std::string_view uuid = "GPU-1") {
    double error = 0;
    for (std::size_t k = 0; k < polls; ++k, ++poll_) {
      Samples row = work_.select(std::vector{poll_ / 4 % 8 * 29});
      row.add_text(column::device_uuid).fill(uuid);
      row.add_text(column::device).fill(uuid);
      row.remove(column::power_limit);  // It would bound the predictions, but not these readings.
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

TEST(Recalibration, BoardsGetHeadsOnTheGivenModelWhichMakeAFolder) {
  const test::TempDir folder;
  const Gpu t4 = find_gpu("t4");
  const Model given = train(sim::sweep_table(t4, 240), t4).model;
  Rig rig({.models = {given}, .state_folder = folder.path()});
  for (const auto& [uuid, factor] : {std::pair{"GPU-1", 0.9}, {"GPU-2", 1.08}}) {
    Replay replay;
    replay.run(rig, 96, factor, uuid);
    EXPECT_LT(replay.run(rig, 32, factor, uuid), 0.02);
    EXPECT_LT(folder.read(fmt::format("models/{}.json", uuid)).size(), 2000);
  }
  const Model stored = load_model(folder.path("models"));
  EXPECT_EQ(plain_model(stored).id(), given.id());
  ASSERT_EQ(list_heads(stored).size(), 2);

  // Another daemon serves each of them to its own board.
  rig.restart({.models = {stored}, .recalibrate = false});
  EXPECT_LT(Replay().run(rig, 32, 0.9, "GPU-1"), 0.02);
  EXPECT_LT(Replay().run(rig, 32, 1.08, "GPU-2"), 0.02);
  EXPECT_LT(Replay().run(rig, 32, 1, "GPU-3"), 0.03);

  rig.restart({.models = {given}, .state_folder = folder.path()});
  EXPECT_LT(Replay().run(rig, 4, 0.9, "GPU-1"), 0.03);
  EXPECT_EQ(rig.sum("model_info", "calibrated"), 1);
}

TEST(Recalibration, BoardsShareTheDaemonsModelOfTheirPart) {
  const test::TempDir folder;
  Rig rig({.state_folder = folder.path()});
  Replay().run(rig, 128, 1, "GPU-1");
  Replay replay;
  replay.run(rig, 96, 0.9, "GPU-2");
  EXPECT_LT(replay.run(rig, 32, 0.9, "GPU-2"), 0.025);
  EXPECT_EQ(list_heads(load_model(folder.path("models"))).size(), 2);
  const std::filesystem::directory_iterator files(folder.path("models"));
  EXPECT_EQ(std::distance(begin(files), end(files)), 3) << "earlier models of the part are removed";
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
