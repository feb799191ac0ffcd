// Fits on logs and labels that invite a confident wrong answer. All samples are invented or
// simulated, except where a test asks for the public data.

#include <cmath>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/model_text.hpp"
#include "numeric/folds.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"
#include "predict/prediction_queue.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/explain.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/gpu_file.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using test::error_of;
using test::toy_samples;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

std::string case_path(const std::string& name) {
  return test::source_path("tests/cases/models/" + name);
}

Samples read_case(const std::string& name) { return read_samples(case_path(name + ".csv")); }

Fit from_prior(const Samples& samples, const Gpu& gpu) {
  return adapt(std::span<const Model>(), samples, gpu);
}

Metrics score(const Model& model, const Samples& samples) {
  return evaluate(model, samples).overall;
}

template <class Keep>
Samples rows_where(const Samples& samples, std::string_view column, const Keep& keep) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (keep(samples.number_at(column, row))) rows.push_back(row);
  }
  return samples.select(rows);
}

Samples scaled(Samples samples, double factor) {
  for (double& watts : samples.add_numbers("power_w")) watts *= factor;
  return samples;
}

class HonestFit : public testing::Test {
 protected:
  const Gpu gpu = find_gpu("a100-sxm4-80gb");
  const Samples unseen = toy_samples(gpu, {.seed = 2});
};

TEST_F(HonestFit, IdleRowsDoNotNarrowTheIntervalsOfBusyOnes) {
  const Fit fit = from_prior(read_case("half-idle-fit"), find_gpu("rtx4090"));
  const Metrics metrics = score(fit.model, read_case("half-idle-test"));
  EXPECT_GE(metrics.coverage_percent, 80);
  EXPECT_LE(metrics.half_width_percent, 70);
  EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("blocks of time")));
  EXPECT_THAT(fit.summary.verdict, HasSubstr("Next, label several programs"));
}

TEST_F(HonestFit, AMinorityThatDrawsMostOfThePowerIsNotDropped) {
  const Fit fit = from_prior(read_case("heavy-minority-fit"), load_gpu(case_path("laptop.json")));
  EXPECT_NEAR(score(fit.model, read_case("heavy-minority-test")).energy_bias_percent, 0, 5);
  const Model loaded = model_from_text(model_to_text(fit.model));
  EXPECT_EQ(loaded.predict(read_case("heavy-minority-test")).high_w,
            fit.model.predict(read_case("heavy-minority-test")).high_w);
}

TEST_F(HonestFit, RawRowsGiveNoBiasInEnergyThoughCountersHideAModeAndTheSensorSpikes) {
  for (const std::size_t rows : {300, 4000}) {
    Random random(3);
    Samples truth(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      const bool is_heavy = random.uniform() < 0.2;
      truth.add_text("run").set(row, std::to_string(row / 10));
      truth.add_numbers("gpu_util")[row] = std::round(random.uniform(90, 100));
      truth.add_numbers("power_w")[row] = (is_heavy ? 380 : 70) * random.uniform(0.95, 1.05);
    }
    Samples log = truth;
    for (std::size_t row = 0; row < rows; row += 150) log.add_numbers("power_w")[row] = 1600;
    const Fit fit = train(log, gpu);
    EXPECT_NEAR(score(fit.model, truth).energy_bias_percent, 0, 3) << rows;
    EXPECT_GT(score(fit.model, truth).coverage_percent, 85) << rows;
    EXPECT_THAT(fit.summary.notes, Contains(HasSubstr("spikes")));
  }
}

TEST_F(HonestFit, OneProgramGivesWiderIntervalsThanManyAndWiderStillFarFromIt) {
  Samples one = rows_where(toy_samples(gpu, {.rows = 2000}), "sm_active",
                           [](double active) { return active > 0.9; });
  one = rows_where(one, "dram_active", [](double active) { return active < 0.15; });
  one.add_text("workload").fill("only");
  const Model narrow = from_prior(one, gpu).model;
  const Metrics near = score(narrow, one);
  EXPECT_GT(near.half_width_percent,
            2 * score(from_prior(toy_samples(gpu), gpu).model, one).half_width_percent);
  EXPECT_GT(score(narrow, unseen).half_width_percent, 1.5 * near.half_width_percent);
  EXPECT_GT(score(narrow, unseen).coverage_percent, 85);
  EXPECT_THAT(evaluate(narrow, unseen).warnings,
              Contains(HasSubstr("dram_active is furthest out, at 0.79")));
}

TEST_F(HonestFit, LabelsAtTheLimitSayOnlyAtLeastThisMuch) {
  const auto above = [](double watts) { return watts > 170; };
  Samples capped = rows_where(toy_samples(gpu, {.rows = 100}), "power_w", above);
  for (double& watts : capped.add_numbers("power_w")) watts = 168 + watts / 200;
  std::ranges::fill(capped.add_numbers("power_limit_w"), 170);
  const Fit fit = from_prior(capped, gpu);
  EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("at the power limit")));
  EXPECT_GT(score(fit.model, rows_where(unseen, "power_w", std::not_fn(above))).coverage_percent,
            80);
  EXPECT_LE(std::ranges::max(fit.model.predict(unseen).watts), 170);

  Samples freed = rows_where(unseen, "power_w", above);
  std::ranges::fill(freed.add_numbers("power_limit_w"), 400);
  EXPECT_GT(score(fit.model, freed).coverage_percent, 80);
}

TEST_F(HonestFit, ARowsLimitBoundsItsPredictionOnEveryRoute) {
  const Samples row = read_case("under-a-limit");
  for (const Method method : {Method::physical, Method::gated}) {
    const Model model = train(read_case("t4"), find_gpu("t4"), {.method = method}).model;
    const Predictions out = model.predict(row);
    EXPECT_EQ(out.watts[0], 60);
    EXPECT_LE(out.high_w[0], 63);

    Counters counters;
    counters.values[counter_index("gr_active")] = 1;
    RowPrediction queued;
    PredictionQueue queue;
    queue.add(model, counters, queued, 60);
    queue.run();
    EXPECT_EQ(queued.watts, 60);
    if (method == Method::gated) continue;
    const Breakdown parts = explain(model, row);
    EXPECT_NEAR(parts.idle_w[0] + parts.compute_w[0], 60, 1e-9);
  }
}

TEST_F(HonestFit, AModelRefusesAnotherPartUnlessItIsCarriedOver) {
  const Model t4 = train(read_case("t4"), find_gpu("t4")).model;
  const Samples h100 = read_case("h100");
  EXPECT_THAT(error_of([&] { t4.predict(h100); }), HasSubstr("H100"));
  const Predictions out = model_for(t4, find_gpu("h100-sxm5")).predict(h100);
  EXPECT_GT(out.watts[0], 300);
  EXPECT_LT(out.low_w[0], 0.8 * out.watts[0]);
  EXPECT_EQ(model_for(t4, find_gpu("t4")).id(), t4.id());
}

TEST_F(HonestFit, LabelsThatCannotBeWattsOrNeverMoveAreRefused) {
  const auto error_on = [&](const Samples& samples) {
    return error_of([&] { from_prior(samples, gpu); });
  };
  EXPECT_THAT(error_on(read_case("kilowatts")), HasSubstr("--unit power_w=kW"));
  EXPECT_THAT(error_on(scaled(unseen, 8)), HasSubstr("whole node"));
  EXPECT_THAT(error_on(read_case("stuck")), HasSubstr("stuck"));
  Samples froze = unseen;
  std::ranges::fill(froze.add_numbers("power_w").last(unseen.size() / 2), 150);
  EXPECT_THAT(error_on(froze), HasSubstr("stuck"));
}

TEST_F(HonestFit, RowsGivenTwiceCountOnceButEqualReadingsAllCount) {
  const Samples once = read_case("thirty");
  Samples twice = once;
  twice.append(once);
  const Model model = from_prior(twice, gpu).model;
  EXPECT_EQ(model.id(), from_prior(once, gpu).model.id());
  const Metrics metrics = score(model, read_case("thirty-test"));
  EXPECT_GE(metrics.coverage_percent, 85);
  EXPECT_LE(metrics.half_width_percent, 15);

  Samples shuffled = once;
  shuffled.append(once.select(Random(1).permutation(once.size())));
  const ModelInfo info = from_prior(shuffled, gpu).model.info();
  EXPECT_EQ(info.origin.labels, 60);
  EXPECT_NEAR(info.validation->mape_percent, model.info().validation->mape_percent, 0.3);
}

TEST_F(HonestFit, ASourceWithShuffledLabelsIsLeftOut) {
  const Gpu other = find_gpu("v100-pcie");
  Samples shuffled = toy_samples(other, {.rows = 70});
  const std::span<const double> watts = shuffled.numbers("power_w");
  shuffled.set_numbers("power_w", take(watts, Random(1).permutation(watts.size())));
  const Samples few = toy_samples(gpu, {.labels = 12});
  const Fit fit = adapt(train(shuffled, other).model, few, gpu);
  EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("does not follow its counters")));
  EXPECT_EQ(fit.model.id(), from_prior(few, gpu).model.id());
}

TEST_F(HonestFit, RecalibrationKeepsWhatTheSourceKnewAndFollowsABoardThatDiffers) {
  const Model source = train(toy_samples(gpu), gpu).model;
  const Samples few = rows_where(toy_samples(gpu, {.seed = 5}), "sm_clock_mhz", [](double mhz) {
                        return mhz < 900;
                      }).select(some_of(6, 6));
  const Model agreed = adapt(source, few, gpu).model;
  EXPECT_LT(score(agreed, unseen).mape_percent, score(source, unseen).mape_percent + 0.5);
  EXPECT_EQ(agreed.predict(unseen).flags, source.predict(unseen).flags);
  const Fit hotter = adapt(source, scaled(few, 1.15), gpu);
  EXPECT_LT(score(hotter.model, scaled(unseen, 1.15)).mape_percent, 4);
  EXPECT_THAT(hotter.summary.notes, Not(Contains(HasSubstr("no label contradicts"))));
}

TEST(LabelsAtOneClock, StillShowWhatALowerOneDoes) {
  const Gpu gpu = find_gpu("v100-pcie");
  for (const double idle_mhz : {1400.0, 200.0}) {
    Samples labels = toy_samples(gpu, {.rows = 400});
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const bool is_idle = row % 20 == 0;
      const double compute = is_idle ? 0 : labels.number_at("sm_active", row);
      labels.add_numbers("sm_active")[row] = compute;
      if (is_idle) labels.add_numbers("dram_active")[row] = 0;
      labels.add_numbers(column::sm_clock)[row] = is_idle ? idle_mhz : 1400;
      // Steps, which no smooth function can follow.
      labels.add_numbers(column::power)[row] =
          is_idle ? 35 : 80 + 80 * compute + 60 * std::fmod(std::floor(12 * compute), 2);
    }
    const Fit fit = train(labels, gpu);
    Samples busy = rows_where(labels, "sm_active", [](double share) { return share > 0.9; });
    const double top_w = mean(fit.model.predict(busy).watts);
    std::ranges::fill(busy.add_numbers(column::sm_clock), 900);
    EXPECT_LT(mean(fit.model.predict(busy).watts), 0.8 * top_w) << idle_mhz;
  }
}

TEST(HonestFitOnMeasurements, LabelsAtALimitCoverTheRowsBelowIt) {
  const auto folder = test::public_data("measured/spec");
  if (!folder) GTEST_SKIP() << test::no_public_data;
  Samples all = read_samples(*folder + "/a100.csv");
  std::ranges::fill(all.add_numbers("power_limit_w"), 150);
  const Samples held = rows_where(all, "power_w", [](double w) { return w > 145 && w < 152; });
  const Metrics below = score(from_prior(held, load_gpu(*folder + "/a100.json")).model,
                              rows_where(all, "power_w", [](double w) { return w < 145; }));
  EXPECT_GE(below.coverage_percent, 80);
  EXPECT_LE(below.half_width_percent, 55);
}

TEST(HonestFitOnMeasurements, MistimedRowsDoNotSetThePowerBetweenTwoLoads) {
  const auto folder = test::public_data("logs/h100-llm");
  if (!folder) GTEST_SKIP() << test::no_public_data;
  const auto path = [&](const char* name) { return *folder + "/" + name + "_telemetry.csv.gz"; };
  const Samples labels = collect(*open_samples(std::vector{path("e2"), path("t2")}));
  const Model model = from_prior(labels, find_gpu("NVIDIA H100 80GB HBM3")).model;
  const Metrics between = score(model, read_samples(path("i4")));
  EXPECT_LT(between.mape_percent, 14);
  EXPECT_GT(between.coverage_percent, 80);
  EXPECT_LT(between.half_width_percent, 40);
}

}  // namespace
}  // namespace wattbridge
