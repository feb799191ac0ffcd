#include <filesystem>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/headed_model.hpp"
#include "model/model_text.hpp"
#include "numeric/folds.hpp"
#include "numeric/statistics.hpp"
#include "predict/predictor.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/explain.hpp"
#include "wattbridge/per_device.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

const Gpu gpu = find_gpu("v100-pcie");
constexpr std::array gains = {0.97, 1.0, 1.02, 0.99, 1.15};

Samples named(Samples rows, const BoardAddress& board) {
  rows.add_text(column::host).fill(board.host);
  rows.add_text(column::device).fill(board.device);
  rows.add_text(column::device_uuid).fill(board.uuid);
  return rows;
}

BoardAddress address(std::size_t k) { return {"n1", std::to_string(k), fmt::format("GPU-{}", k)}; }

Samples board_rows(std::size_t k, double gain, std::uint64_t seed = 0) {
  Samples rows = test::toy_samples(gpu, {.rows = 40, .seed = seed + k});
  for (double& watts : rows.add_numbers(column::power)) watts *= gain;
  return named(rows, address(k));
}

Samples fleet_rows(std::size_t boards = gains.size()) {
  Samples rows;
  for (std::size_t k = 0; k < boards; ++k) rows.append(board_rows(k, gains[k]));
  return rows;
}

const Fit& fleet() {
  static const Fit fit = adapt_per_device({}, fleet_rows(), gpu);
  return fit;
}

double bias(const Model& model, std::size_t k, double gain) {
  return evaluate(model, board_rows(k, gain, 100)).overall.energy_bias_percent;
}

TEST(Heads, RemoveEachBoardsBiasWithBothMethods) {
  const std::array source = {train(test::toy_samples(gpu), gpu, {.method = Method::gated}).model};
  for (const Model& model : {fleet().model, adapt_per_device(source, fleet_rows(), gpu).model}) {
    EXPECT_LT(bias(part_model(model), 4, gains[4]), -8);
    for (std::size_t k = 0; k < gains.size(); ++k) EXPECT_NEAR(bias(model, k, gains[k]), 0, 1.5);
  }
}

TEST(Heads, TheSummaryNamesOnlyABoardThatDrawsMuchMore) {
  EXPECT_THAT(fleet().summary.warnings,
              Contains(testing::ContainsRegex("much more.*: [^,]*GPU-4\\) by 1[456]%\\.")));
  EXPECT_THAT(adapt_per_device({}, fleet_rows(4), gpu).summary.report(),
              Not(HasSubstr("siblings")));
}

TEST(Heads, HeavierWorkIsNoOddBoard) {
  Samples rows = fleet_rows(4);
  const Samples all = test::toy_samples(gpu, {.rows = 200, .seed = 9});
  std::vector<std::size_t> heavy;
  for (std::size_t row = 0; row < all.size(); ++row) {
    if (all.number_at(column::power, row) > 0.5 * gpu.tdp_w) heavy.push_back(row);
  }
  rows.append(named(all.select(heavy), address(4)));
  EXPECT_THAT(adapt_per_device({}, rows, gpu).summary.report(), Not(HasSubstr("siblings")));
}

TEST(Heads, FindTheDifferenceFromADozenLabelsEach) {
  Samples rows;
  for (const std::size_t k : {0, 1}) {
    rows.append(board_rows(k, k == 0 ? 0.95 : 1.05).select(some_of(40, 12)));
  }
  rows.remove(column::workload);
  const Model model = adapt_per_device({}, rows, gpu).model;
  EXPECT_NEAR(bias(model, 0, 0.95), bias(model, 1, 1.05), 3);
}

TEST(Heads, DoNotTakeAProgramsPowerForItsBoards) {
  // Equal boards, each with a program of its own that draws more or less than its counters say.
  Samples rows;
  for (std::size_t k = 0; k < 4; ++k) {
    Samples own = board_rows(k, k % 2 == 0 ? 0.85 : 1.15);
    own.add_text(column::workload).fill(fmt::format("program-{}", k));
    std::ranges::fill(own.add_numbers("fp32_active"), 0.2 * static_cast<double>(k));
    rows.append(own);
  }
  for (const bool has_names : {true, false}) {
    if (!has_names) rows.remove(column::workload);
    const Fit fit = adapt_per_device({}, rows, gpu);
    EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("no sibling did the work of 4 boards")));
    const Samples work = board_rows(0, 1);
    const double first = mean(fit.model.predict(work).watts);
    EXPECT_NEAR(mean(fit.model.predict(named(work, address(1))).watts) / first, 1, 0.05);
  }
}

TEST(Heads, ABoardWithNoneGetsThePartsModelAndAWiderInterval) {
  const Samples rows = board_rows(9, 1.1);
  const Predictions plain = plain_model(fleet().model).predict(rows);
  const Predictions unknown = fleet().model.predict(rows);
  const Predictions known = fleet().model.predict(named(rows, address(1)));
  EXPECT_EQ(unknown.watts, plain.watts);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_LT(unknown.low_w[row], plain.low_w[row]);
    EXPECT_GT(unknown.systematic_sd[row], std::max(known.systematic_sd[row], 0.05));
    EXPECT_THAT(flag_names(unknown.flags[row]), HasSubstr("no_head"));
    EXPECT_EQ(known.flags[row] & flag::no_head, 0);
  }
  EXPECT_GE(evaluate(fleet().model, rows).overall.coverage_percent, 90);
}

/// A head that multiplies by about `gain`, and has `labels` to be told by.
Head head_for(BoardAddress board, std::size_t labels, double gain = 1.1) {
  Head head{.board = std::move(board), .labels = labels, .ceiling_w = gpu.tdp_w};
  head.log_gains.fill(std::log(gain));
  head.slopes.resize(fleet().model.info().inputs.size());
  return head;
}

TEST(Heads, ARowNeverGetsAnotherBoards) {
  const Model model = with_heads(
      fleet().model,
      {head_for({"a", "0", "U1"}, 1), head_for({"a", "1", ""}, 2), head_for({"", "2", ""}, 3),
       head_for({"b", "0", "U4"}, 4), head_for({"b", "0", "U5"}, 5), head_for({"", "3", "U6"}, 6)},
      0.03);
  const std::vector<std::pair<BoardAddress, std::size_t>> cases = {
      {{"", "", "U1"}, 1},
      {{"a", "1", "U1"}, 1},  // The UUID decides, wherever the board is.
      {{"a", "0", ""}, 1},
      {{"a", "0", "U9"}, 0},  // It was replaced.
      {{"a", "1", "U9"}, 2},
      {{"c", "1", ""}, 0},
      {{"", "1", ""}, 0},
      {{"a", "", ""}, 0},
      {{"", "2", ""}, 3},
      {{"a", "2", ""}, 0},
      {{"", "2", "U9"}, 0},
      {{"", "3", ""}, 0},
      {{"b", "0", ""}, 0},
      {{"b", "0", "U5"}, 5},
      {{}, 0}};
  for (const auto& [board, labels] : cases) {
    EXPECT_EQ(head_of(model_of_board(model, board))->labels, labels) << describe_board(board);
  }
  const Model one = model_of_board(model, {.uuid = "U1"});
  EXPECT_EQ(model_of_board(one, {}).id(), one.id());
  EXPECT_EQ(model_of_board(one, {.uuid = "U4"}).id(), part_model(model).id());
}

TEST(Heads, ARowWithNoUuidIsOfTheBoardLastSeenThere) {
  const Samples row = board_rows(0, 1).select(std::vector<std::size_t>{0});
  Predictor predictor(fleet().model);
  const auto has_head = [&](const char* uuid) {
    return (predictor.predict(named(row, {"n1", "4", uuid})).flags[0] & flag::no_head) == 0;
  };
  EXPECT_TRUE(has_head(""));
  EXPECT_FALSE(has_head("GPU-new"));
  EXPECT_FALSE(has_head(""));
  EXPECT_THAT(predictor.warnings(), Contains(HasSubstr("no head")));
}

TEST(Heads, StayUnderThePowerLimitAndExplainTheirWatts) {
  const Model model = with_heads(fleet().model, {head_for(address(0), 1, 1.9)}, 0.03);
  Samples rows = board_rows(0, 1);
  const std::vector<double> watts = model.predict(rows).watts;
  EXPECT_EQ(quantile(watts, 1), gpu.tdp_w);
  const Breakdown parts = explain(model, rows);
  const Breakdown plain = explain(plain_model(model), rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_NEAR(parts.idle_w[row], 1.9 * plain.idle_w[row], 1e-6);
    EXPECT_NEAR(parts.idle_w[row] + parts.compute_w[row] + parts.memory_w[row], watts[row], 1e-6);
  }
  std::ranges::fill(rows.add_numbers(column::power_limit), 150);
  EXPECT_EQ(quantile(model.predict(rows).watts, 1), 150);
}

TEST(Heads, NeedABoardWithALabel) {
  const auto error = [](const Samples& rows) {
    return test::error_of([&] { adapt_per_device({}, rows, gpu); });
  };
  EXPECT_THAT(error(test::toy_samples(gpu)), HasSubstr("no row says which board"));
  EXPECT_THAT(error(named(test::toy_samples(gpu, {.labels = 0}), address(0))),
              HasSubstr("no board has a label"));
}

TEST(Heads, AreAddedToAFleetWhoseModelStaysFrozen) {
  Samples rows = board_rows(7, 0.9);
  rows.append(named(board_rows(4, 1), {"n1", "4", ""}));
  const Model model = adapt_per_device({&fleet().model, 1}, rows, gpu).model;
  EXPECT_EQ(part_model(model).id(), part_model(fleet().model).id());
  EXPECT_EQ(list_heads(model).size(), gains.size() + 1);
  EXPECT_EQ(model_of_board(model, address(2)).id(), model_of_board(fleet().model, address(2)).id());
  EXPECT_EQ(list_heads(model_of_board(model, {.uuid = "GPU-4"})).size(), 1);
  EXPECT_NEAR(bias(model, 7, 0.9), 0, 1.5);
  EXPECT_NEAR(bias(model, 4, 1), 0, 1.5);
}

TEST(HeadFiles, GiveTheSameModelAsAFolderAsTextAndBoardByBoard) {
  const test::TempDir folder;
  const Model& model = fleet().model;
  save_model(model, folder.path("fleet"));
  const Samples rows = fleet_rows();
  for (const Model& copy :
       {load_model(folder.path("fleet")), model_from_text(model_to_text(model))}) {
    EXPECT_EQ(copy.id(), model.id());
    EXPECT_EQ(copy.predict(rows).high_w, model.predict(rows).high_w);
  }
  EXPECT_LT(folder.read("fleet/heads/GPU-4.json").size(), 1000);
  const Model board = load_model(folder.path("fleet/heads/GPU-4.json"));
  EXPECT_EQ(board.id(), model_of_board(model, address(4)).id());
  save_model(board, folder.path("board.json"));
  EXPECT_EQ(load_model(folder.path("board.json")).id(), board.id());
  EXPECT_EQ(load_model(folder.path("fleet/model.json")).id(), part_model(model).id());
}

TEST(HeadFiles, AreRefusedIfEditedRepeatedOrOfAnotherModel) {
  const test::TempDir folder;
  save_model(fleet().model, folder.path("fleet"));
  const std::string head = folder.read("fleet/heads/GPU-4.json");
  const auto error_with = [&](const std::string& text) {
    folder.write("fleet/heads/x.json", text);
    return test::error_of([&] { load_model(folder.path("fleet")); });
  };
  EXPECT_THAT(error_with(head), HasSubstr("are both heads of"));
  EXPECT_THAT(error_with(head.substr(0, 200)), HasSubstr("x.json"));
  EXPECT_THAT(error_with("{}"), HasSubstr("not a wattbridge head"));
  EXPECT_THAT(error_with(std::string(head).replace(head.find("GPU-4"), 5, "GPU-8")),
              HasSubstr("does not match"));
  EXPECT_THAT(error_with(head_to_json(head_for(address(8), 1), std::string(64, 'a')).text()),
              HasSubstr("a head for the model aaaaaaaaaaaa"));
  folder.write("alone.json", head);
  EXPECT_THAT(test::error_of([&] { load_model(folder.path("alone.json")); }),
              HasSubstr("only a head"));
}

TEST(HeadFiles, NamesFromALogDoNotSteerThePath) {
  const test::TempDir folder;
  const Model model = with_heads(
      fleet().model, {head_for({.uuid = "../../x"}, 1), head_for({.uuid = ".._.._x"}, 2)}, 0.03);
  save_model(model, folder.path("fleet"));
  EXPECT_EQ(load_model(folder.path("fleet")).id(), model.id());
  EXPECT_FALSE(std::filesystem::exists(folder.path("x.json")));
}

TEST(HeadFiles, OfFormatVersion1GiveTheirWatts) {
  const Samples rows = read_samples(test::source_path("tests/data/models/v1-heads.csv"),
                                    {.extra_columns = {"stored_w", "stored_high_w"}});
  const Predictions now = load_model(test::source_path("tests/data/models/v1-heads")).predict(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_NEAR(now.watts[row], rows.number_at("stored_w", row), 2e-3);
    EXPECT_NEAR(now.high_w[row], rows.number_at("stored_high_w", row), 2e-3);
  }
}

}  // namespace
}  // namespace wattbridge
