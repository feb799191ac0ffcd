// What can be asked of a model beyond watts: suggest, explain and what-if. Samples are simulated.

#include <set>

#include <gmock/gmock.h>

#include "model/board/board_physics.hpp"
#include "model/board/constants.hpp"
#include "numeric/random.hpp"
#include "sim/tables.hpp"
#include "support/errors.hpp"
#include "support/run.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/explain.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/read.hpp"
#include "wattbridge/suggest.hpp"
#include "wattbridge/what_if.hpp"

namespace wattbridge {
namespace {

using test::error_of;
using test::toy_samples;
using testing::HasSubstr;

std::vector<std::size_t> rows_of(const Suggestions& suggestions) {
  std::vector<std::size_t> rows(suggestions.rows.size());
  std::ranges::transform(suggestions.rows, rows.begin(), &Suggestion::row);
  return rows;
}

class Questions : public testing::Test {
 protected:
  Samples predicted(const std::string& arguments) const {
    save_model(model, dir.path("m.json"));
    dir.write("rows.csv", test::plain_csv(toy_samples(gpu, {.rows = 20, .seed = 2})));
    const auto done = test::run(dir, "wattbridge predict m.json rows.csv -o out.csv " + arguments);
    EXPECT_EQ(done.status, 0) << done.err;
    return read_samples(dir.path("out.csv"), {.extra_columns = {"predicted_w"}});
  }

  const test::TempDir dir;
  const Gpu gpu = find_gpu("v100-pcie");
  const Samples samples = toy_samples(gpu, {.rows = 60});
  Model model = train(samples, gpu).model;
};

TEST_F(Questions, SuggestedRowsTeachMoreThanRandomOnesDoOnAverage) {
  const Samples truth = sim::sweep_table(gpu, 400);
  Samples pool = truth;
  pool.remove("power_w");
  const auto error = [&](std::span<const std::size_t> rows) {
    Samples labelled = pool;
    for (const std::size_t row : rows) {
      labelled.add_numbers("power_w")[row] = truth.number_at("power_w", row);
    }
    const Model fitted = adapt(std::span<const Model>(), labelled, gpu).model;
    return evaluate(fitted, truth).overall.mape_percent;
  };
  double random_error = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::vector<std::size_t> order = Random(seed).permutation(truth.size());
    random_error += error(std::span(order).first(12)) / 10;
  }
  const Suggestions suggestions = suggest({}, pool, gpu, 12);
  EXPECT_LT(error(rows_of(suggestions)), random_error);
  EXPECT_LT(suggestions.rows.back().remaining_sd, suggestions.rows.front().remaining_sd);
}

TEST_F(Questions, SuggestLooksAwayFromWhatIsMeasuredAndSkipsWhatCannotBe) {
  Samples pool;
  pool.set_numbers("gpu_util", std::vector<double>{missing, 90, 90, 91, 10, 10, 50});
  pool.add_text("slice").set(6, "1");
  pool.add_numbers("power_w")[1] = 180;
  const Suggestions suggestions = suggest({}, pool, gpu, 10);
  const std::vector<std::size_t> rows = rows_of(suggestions);
  EXPECT_THAT(rows, testing::UnorderedElementsAre(2, 3, 4, 5));
  EXPECT_GE(rows[0], 4);
  EXPECT_THAT(suggestions.notes, testing::Contains("only 4 rows can be suggested"));
  EXPECT_THAT(error_of([&] { suggest({}, samples, gpu, 1); }), HasSubstr("nothing to suggest"));
}

TEST_F(Questions, SuggestGivesDistinctRowsWhenMoreAreWantedThanDiffer) {
  Samples pool(700);
  std::ranges::fill(pool.add_numbers("sm_active"), 0.5);
  std::set<std::size_t> rows;
  for (const Suggestion& chosen : suggest(model, pool, 700).rows) rows.insert(chosen.row);
  EXPECT_EQ(rows.size(), 700);
}

TEST_F(Questions, TheSuggestCommandNumbersRowsFromOneAndTakesAGatedSource) {
  dir.write("pool.csv", "workload,sm_active,power_w\n\"a,b\",0.5,\nc,0.9,200\n");
  save_model(train(samples, gpu, {.method = Method::gated}).model, dir.path("gated.json"));
  const auto done = test::run(dir, "wattbridge suggest pool.csv --gpu a30 --from gated.json -n 1");
  EXPECT_THAT(done.out, testing::StartsWith("row,workload,"));
  EXPECT_THAT(done.out, HasSubstr("\n1,\"a,b\","));
  EXPECT_EQ(test::run(dir, "wattbridge suggest pool.csv --gpu a30 -n 0").status, 2);
}

TEST_F(Questions, TheBreakdownSumsToThePredictionAndRecoversTheTrueParts) {
  Samples rows;
  rows.set_numbers("sm_active", std::vector<double>{0.8, 0, missing});
  rows.set_numbers("dram_active", std::vector<double>{0.6, 0, missing});
  rows.set_numbers("sm_clock_mhz", std::vector<double>{1400, 1400, 1400});
  const Breakdown parts = explain(model, rows);
  const std::vector<double> watts = model.predict(rows).watts;
  EXPECT_NEAR(parts.idle_w[0] + parts.compute_w[0] + parts.memory_w[0], watts[0], 1e-9);
  EXPECT_NEAR(parts.idle_w[0], 0.15 * 250, 12);
  EXPECT_NEAR(parts.compute_w[0], 0.45 * 0.8 * 250, 12);
  EXPECT_NEAR(parts.memory_w[0], 0.3 * 0.6 * 250, 12);
  EXPECT_EQ(parts.transfer_w[0], 0);
  EXPECT_EQ(parts.idle_w[1], watts[1]);
  EXPECT_TRUE(is_missing(parts.idle_w[2]));
}

TEST_F(Questions, TheWrittenBreakdownSumsToTheWrittenPrediction) {
  predicted("--explain");
  const std::vector<std::string> parts = {"idle_w", "compute_w", "memory_w", "transfer_w"};
  const Samples watts = read_samples(dir.path("out.csv"), {.extra_columns = {"predicted_w"}});
  const Samples table = read_samples(dir.path("out.csv"), {.extra_columns = parts});
  for (std::size_t row = 0; row < 20; ++row) {
    double sum = 0;
    for (const std::string& part : parts) sum += table.number_at(part, row);
    EXPECT_NEAR(sum, watts.number_at("predicted_w", row), 1e-9);
  }
}

TEST(AtClocks, CountersFollowWhateverBoundsTheKernel) {
  Samples rows;  // Compute-bound, memory-bound, and half the time on the host.
  rows.set_numbers("gr_active", std::vector<double>{1, 1, 0.5});
  rows.set_numbers("fp32_active", std::vector<double>{0.8, 0.2, 0.4});
  rows.set_numbers("dram_active", std::vector<double>{0.1, 0.95, 0});
  rows.set_numbers("sm_clock_mhz", std::vector<double>{1400, 1400, 1400});
  rows.set_numbers("power_w", std::vector<double>{200, 200, 200});
  const Samples slow = at_clocks(rows, std::vector<double>(3, 700));
  const auto near = [](const std::vector<double>& wanted) {
    return testing::Pointwise(testing::DoubleNear(0.001), wanted);
  };
  const auto column = [&](std::string_view name) {
    return std::vector<double>(slow.numbers(name).begin(), slow.numbers(name).end());
  };
  // Time on the SMs doubles. It overlaps with time on memory, and kernels overlap with the host.
  const PhysicsConstants& fitted = physics_constants();
  const auto doubled = [](double share, double norm) {
    return std::pow(1 + share * (std::pow(2, norm) - 1), 1 / norm);
  };
  const double norm = fitted.kernel_norm;
  const double sum_time = doubled(1 - std::pow(0.1 / fitted.saturated_memory, norm), norm);
  const double copy_time = doubled(1 / (1 + std::pow(fitted.sm_time_of_a_copy, -norm)), norm);
  const double with_host = doubled(std::pow(0.5, fitted.host_norm), fitted.host_norm);
  EXPECT_THAT(column("dram_active"), near({0.1 / sum_time, 0.95 / copy_time, 0}));
  EXPECT_THAT(column("fp32_active"), near({1.6 / sum_time, 0.4 / copy_time, 0.8 / with_host}));
  EXPECT_THAT(column("gr_active"), near({1, 1, 1 / with_host}));
  EXPECT_FALSE(slow.has("power_w"));
}

TEST_F(Questions, TheHighestClockIsWithinThePowerAndTheNextIsNot) {
  const std::vector<double> clocks = highest_clocks(model, samples, 110);
  std::vector<double> faster = clocks;
  for (double& clock : faster) clock += 1;
  const std::vector<double> watts = model.predict(at_clocks(samples, clocks)).high_w;
  const std::vector<double> more = model.predict(at_clocks(samples, faster)).high_w;
  const auto [lowest, top] = std::ranges::minmax(clocks);
  EXPECT_GT(std::ranges::count_if(clocks, [&](double c) { return c > lowest && c < top; }), 10);
  for (std::size_t row = 0; row < clocks.size(); ++row) {
    EXPECT_TRUE(watts[row] <= 110 || clocks[row] == lowest) << row;
    EXPECT_TRUE(more[row] > 110 || clocks[row] == top) << row;
  }
}

TEST_F(Questions, MoreConfidenceGivesALowerClockAndOneHalfGoesByThePrediction) {
  const auto clocks_at = [&](double confidence) {
    return highest_clocks(model, samples, 110, {.confidence = confidence});
  };
  const std::vector<double> even = clocks_at(0.5);
  std::vector<double> before = even;
  for (const double confidence : {0.8, 0.95, 0.999}) {
    const std::vector<double> clocks = clocks_at(confidence);
    EXPECT_THAT(clocks, testing::Pointwise(testing::Le(), before)) << confidence;
    EXPECT_NE(clocks, before) << confidence;
    before = clocks;
  }
  EXPECT_THAT(clocks_at(0.9499), testing::Pointwise(testing::DoubleNear(1), clocks_at(0.95)));
  const std::vector<double> watts = model.predict(at_clocks(samples, even)).watts;
  const auto [lowest, top] = std::ranges::minmax(even);
  for (std::size_t row = 0; row < even.size(); ++row) {
    EXPECT_TRUE(even[row] == lowest || even[row] == top || std::abs(watts[row] - 109.8) <= 0.2);
  }
}

TEST_F(Questions, ARowIsOverThePowerIfItsBoundIsEvenThoughItsPredictionIsNot) {
  const double slowest = predicted("--max-power 5").number_at("predicted_w", 0);
  const std::string cap = "--max-power " + std::to_string(slowest + 0.1);
  const auto first_row = [&](const std::string& arguments) {
    predicted(arguments);
    const std::string table = dir.read("out.csv");
    return table.substr(0, table.find('\n', table.find('\n') + 1));
  };
  EXPECT_THAT(first_row(cap), HasSubstr("over_power"));
  EXPECT_THAT(first_row(cap + " --confidence 0.5"), testing::Not(HasSubstr("over_power")));
}

TEST_F(Questions, PredictAnswersWhatIfAndFlagsWhatItCannotKnow) {
  const double fast = predicted("--set sm_clock_mhz=1350").number_at("predicted_w", 0);
  EXPECT_LT(predicted("--set sm_clock_mhz=900").number_at("predicted_w", 0), fast);
  EXPECT_THAT(dir.read("out.csv"), testing::Not(HasSubstr("one_clock")));
  EXPECT_GT(predicted("--max-power 1000").number_at("sm_clock_mhz", 0), 1350);
  predicted("--max-power 5");
  EXPECT_THAT(dir.read("out.csv"), HasSubstr("over_power"));

  Samples one_clock = samples;
  std::ranges::fill(one_clock.add_numbers("sm_clock_mhz"), 1400);
  model = train(one_clock, gpu).model;
  predicted("--set sm_clock_mhz=900");
  EXPECT_THAT(dir.read("out.csv"), HasSubstr("one_clock"));
}

TEST_F(Questions, PredictRefusesQuestionsThatMakeNoSense) {
  predicted("");
  save_model(train(samples, gpu, {.method = Method::gated, .without = {"sm_clock_mhz"}}).model,
             dir.path("gated.json"));
  const std::vector<std::tuple<std::string, int, std::string>> cases = {
      {"m.json --set sm_clock_mhz", 2, "NAME=NUMBER"},
      {"m.json --set sm_clock_mhz=nan", 2, "NAME=NUMBER"},
      {"m.json --set sm_active=80", 2, "must be from 0 to 1.5"},
      {"m.json --set sm_active=1 --set sm_active=0", 2, "set twice"},
      {"m.json --set sm_clock_mhz=900 --max-power 100", 2, "not both"},
      {"m.json --max-power 0", 2, "above 0"},
      {"m.json --max-power 100 --confidence 95", 2, "write 99% as 0.99"},
      {"m.json --max-power 100 --confidence 0.05", 2, "at least 0.5"},
      {"m.json --confidence 0.9", 2, "Give --max-power too"},
      {"m.json --set gpu_util=5", 1, "does not read"},
      {"gated.json --max-power 100", 1, "does not read sm_clock_mhz"},
      {"gated.json --explain", 1, "only a physical model"},
  };
  for (const auto& [arguments, status, message] : cases) {
    const auto done = test::run(dir, "wattbridge predict " + arguments + " rows.csv");
    EXPECT_EQ(done.status, status) << arguments;
    EXPECT_THAT(done.err, HasSubstr(message));
    EXPECT_EQ(done.out, "");
  }
}

}  // namespace
}  // namespace wattbridge
