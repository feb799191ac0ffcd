// All samples here are simulated, except in the last test.

#include <gmock/gmock.h>

#include "io/read_file.hpp"
#include "model/model_text.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"
#include "sim/tables.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/gpu_file.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/read.hpp"

namespace wattbridge {
namespace {

using test::toy_samples;
using testing::Contains;
using testing::HasSubstr;

double mape(const Model& model, const Samples& samples) {
  return evaluate(model, samples).overall.mape_percent;
}

Samples keep_labels(Samples samples, std::size_t count) {
  const std::vector<std::size_t> order = Random(1).permutation(samples.size());
  for (const std::size_t row : std::span(order).subspan(count)) {
    samples.add_numbers("power_w")[row] = missing;
  }
  return samples;
}

class PhysicalFit : public testing::Test {
 protected:
  Model from_prior(const Samples& samples) const {
    return adapt(std::span<const Model>(), samples, gpu).model;
  }

  const Gpu gpu = find_gpu("v100-pcie");
  const Samples unseen = toy_samples(gpu, {.seed = 2});
};

TEST_F(PhysicalFit, IsTheDefaultAndImprovesWithEachBatchOfLabels) {
  double last_error = 100;
  double last_width = 1000;
  for (const std::size_t labels : {0, 3, 12, 100}) {
    const Model model = from_prior(toy_samples(gpu, {.labels = labels}));
    EXPECT_EQ(model.info().method, Method::physical);
    const Metrics metrics = evaluate(model, unseen).overall;
    EXPECT_LT(metrics.mape_percent, last_error) << labels;
    EXPECT_LT(metrics.half_width_percent, last_width) << labels;
    EXPECT_GT(metrics.coverage_percent, 85) << labels;
    EXPECT_EQ((model.predict(unseen).flags[0] & flag::no_labels) != 0, labels == 0);
    last_error = metrics.mape_percent;
    last_width = metrics.half_width_percent;
  }
  EXPECT_LT(last_error, 1.5);
}

TEST_F(PhysicalFit, ASourceHelpsAndTheLabelsTellAGoodOneFromABadOne) {
  const test::ToyOptions hot_memory = {.rows = 100, .compute_share = 0.1, .memory_share = 0.8};
  const test::ToyOptions hot_cores = {.rows = 100, .compute_share = 0.8, .memory_share = 0.05};
  const Gpu other = find_gpu("rtx8000");
  const Model good = train(toy_samples(other, hot_memory), other).model;
  const Model bad = train(toy_samples(other, hot_cores), other).model;
  const Samples truth = toy_samples(gpu, {.seed = 3, .compute_share = 0.1, .memory_share = 0.8});
  const auto error = [&](const std::vector<Model>& sources, std::size_t labels) {
    return mape(adapt(sources, keep_labels(truth, labels), gpu).model, truth);
  };
  EXPECT_LT(error({good}, 3), 0.8 * error({}, 3));
  EXPECT_LT(error({bad, good}, 6), error({bad}, 6));
  EXPECT_EQ(adapt(std::vector{good, good, bad}, truth, gpu).model.info().origin.sources.size(), 2);
}

TEST_F(PhysicalFit, AModelOfTheSamePartNeedsNoNewLabel) {
  const Model twin = train(toy_samples(gpu), gpu).model;
  EXPECT_LT(mape(adapt(twin, keep_labels(unseen, 0), gpu).model, unseen), 3);
}

TEST_F(PhysicalFit, UsesCountersThatTheSourceLackedAndDoesWithoutThoseItHad) {
  Samples narrow = toy_samples(gpu);
  narrow.remove("dram_active");
  const Model narrow_source = train(narrow, gpu).model;
  EXPECT_GT(mape(narrow_source, unseen), 10);
  EXPECT_LT(mape(adapt(narrow_source, toy_samples(gpu, {.labels = 30}), gpu).model, unseen), 4);
  const Model wide_source = train(toy_samples(gpu), gpu).model;
  EXPECT_LT(mape(adapt(wide_source, keep_labels(narrow, 30), gpu).model, unseen), 20);
}

TEST_F(PhysicalFit, WorksOnUtilisationAlone) {
  Samples samples;
  samples.set_numbers("gpu_util", std::vector<double>{0, 30, 100, 65});
  samples.set_numbers("power_w", std::vector<double>{40, 88, 200, missing});
  EXPECT_NEAR(from_prior(samples).predict(samples).watts[3], 144, 10);
}

TEST_F(PhysicalFit, AWrongLabelDoesLittleHarmAndIsReported) {
  const Samples clean = toy_samples(gpu, {.labels = 12});
  const double clean_error = mape(from_prior(clean), unseen);
  const double clean_width = evaluate(from_prior(clean), unseen).overall.half_width_percent;
  for (const double factor : {0.01, 0.3, 3.0, 20.0}) {
    for (const std::size_t row : {0, 5, 11}) {
      Samples spoiled = clean;
      spoiled.add_numbers("power_w")[row] *= factor;
      const Fit fit = adapt(std::span<const Model>(), spoiled, gpu);
      EXPECT_LT(mape(fit.model, unseen), clean_error + 1.5) << factor << " " << row;
      EXPECT_LT(evaluate(fit.model, unseen).overall.half_width_percent, 2 * clean_width);
      EXPECT_THAT(fit.summary.notes, Contains(HasSubstr("little weight to 1 label")));
    }
  }
}

TEST_F(PhysicalFit, FollowsALoweredPowerLimitWhetherOrNotItIsLogged) {
  Samples capped = toy_samples(gpu, {.rows = 80});
  for (double& watts : capped.add_numbers("power_w")) watts = std::min(watts, 120.0);
  EXPECT_LT(mape(train(capped, gpu).model, capped), 3);
  std::ranges::fill(capped.add_numbers("power_limit_w"), 120);
  EXPECT_LT(std::ranges::max(from_prior(keep_labels(capped, 4)).predict(unseen).watts), 132);
}

TEST_F(PhysicalFit, AMissingCounterWidensTheIntervalAndNoneGivesNoPrediction) {
  Samples gappy = toy_samples(gpu, {.rows = 100});
  gappy.add_numbers("dram_active")[0] = missing;
  const Model model = train(gappy, gpu).model;
  Samples rows = unseen;
  rows.remove("dram_active");
  const Predictions whole = model.predict(unseen);
  const Predictions partial = model.predict(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_GT(partial.high_w[row] / partial.low_w[row], whole.high_w[row] / whole.low_w[row]);
    EXPECT_TRUE(partial.flags[row] & flag::missing_counter);
  }
  EXPECT_GT(evaluate(model, rows).overall.coverage_percent, 85);
  rows.remove("sm_active");
  EXPECT_TRUE(is_missing(model.predict(rows).watts[0]));
  EXPECT_EQ(model.predict(rows).flags[0], flag::no_counters);
}

TEST_F(PhysicalFit, PredictsFinitePositiveWattsForAnyInput) {
  const Model model = train(sim::sweep_table(gpu, 60), gpu).model;
  Samples rows(2000);
  Random random(4);
  for (const ModelInput& input : model.info().inputs) {
    const std::array values = {0.0, input.mean, input.max, 1e300, -1e300, missing};
    for (double& value : rows.add_numbers(input.name)) value = values[random.below(values.size())];
  }
  const Predictions out = model.predict(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    ASSERT_TRUE(0 < out.low_w[row] && out.low_w[row] < out.watts[row] &&
                out.watts[row] < out.high_w[row] && out.high_w[row] < 10 * gpu.tdp_w);
  }
}

TEST_F(PhysicalFit, ManyNoisyLabelsAreAveragedAndTheirNoiseIsNotTakenForSystematicError) {
  for (const std::size_t rows : {300, 5000}) {
    Samples noisy = toy_samples(gpu, {.rows = rows});
    Random random(5);
    for (double& watts : noisy.add_numbers("power_w")) watts *= std::exp(0.15 * random.normal());
    const Fit fit = train(noisy, gpu);
    EXPECT_EQ(testing::Value(fit.summary.notes, Contains(HasSubstr("averaged"))), rows > 400);
    EXPECT_LT(mape(fit.model, unseen), 3) << rows;
    EXPECT_NEAR(fit.model.info().validation->mape_percent, 12, 2) << rows;
    EXPECT_NEAR(evaluate(fit.model, noisy).overall.coverage_percent, 92, 5) << rows;
    const Predictions out = fit.model.predict(unseen);
    EXPECT_NEAR(mean(out.noise_sd), 0.15, 0.03) << rows;
    EXPECT_LT(mean(out.systematic_sd), 0.1) << rows;
  }
}

TEST_F(PhysicalFit, TheDatasheetAloneGivesWideIntervalsThatHold) {
  for (const auto* id : {"t4", "a100-sxm4-80gb"}) {
    const Samples truth = sim::sweep_table(find_gpu(id), 200);
    const Model model =
        prior_model(find_gpu(id), std::vector<std::string>{"gpu_util", "mem_util", "sm_clock_mhz"});
    const Metrics metrics = evaluate(model, truth).overall;
    EXPECT_LT(metrics.mape_percent, 40) << id;
    EXPECT_GT(metrics.coverage_percent, 85) << id;
  }
}

TEST_F(PhysicalFit, RoundTripsExactlyAndRepeats) {
  const Model source = train(toy_samples(gpu, {.rows = 40}), gpu).model;
  const auto fit = [&] { return adapt(source, keep_labels(unseen, 12), gpu).model; };
  const Model model = fit();
  const Model loaded = model_from_text(model_to_text(model));
  EXPECT_EQ(fit().id(), model.id());
  EXPECT_EQ(model_to_text(loaded), model_to_text(model));
  EXPECT_EQ(loaded.predict(unseen).watts, model.predict(unseen).watts);
  EXPECT_EQ(loaded.predict(unseen).high_w, model.predict(unseen).high_w);
  const std::vector<std::size_t> last = {unseen.size() - 1};
  EXPECT_EQ(model.predict(unseen.select(last)).low_w[0], model.predict(unseen).low_w.back());
}

TEST_F(PhysicalFit, AVersionOneFilePredictsAsItDidAndDamageIsNamed) {
  const std::string path = test::source_path("tests/data/models/v1-physical.json");
  const Samples rows = read_samples(test::source_path("tests/data/models/v1-physical.csv"),
                                    {.extra_columns = {"predicted_w", "high_w"}});
  const Predictions out = load_model(path).predict(rows);
  ASSERT_FALSE(rows.empty());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    EXPECT_NEAR(out.watts[row], rows.number_at("predicted_w", row), 0.002);
    // Intervals now also allow for how few kinds of work the labels showed.
    EXPECT_NEAR(out.high_w[row] / rows.number_at("high_w", row), 1.04, 0.04);
  }
  const auto error_with = [text = read_file(path)](std::string_view from, std::string_view to) {
    std::string edited = text;
    edited.replace(edited.find(from), from.size(), to);
    return test::error_of([&] { model_from_text(edited); });
  };
  EXPECT_THAT(error_with("\"parameters\": [", "\"parameters\": [1, "), HasSubstr("parameters"));
  EXPECT_THAT(error_with("\"saturating\"", "\"cubic\""), HasSubstr("which is unknown"));
  EXPECT_THAT(error_with("\"input\": \"sm_active\"", "\"input\": \"x\""),
              HasSubstr("not an input"));
}

TEST(PhysicalOnMeasurements, ADozenLabelsPredictAnA100FromAV100) {
  const auto folder = test::public_data("measured/spec");
  if (!folder) GTEST_SKIP() << test::no_public_data;
  const Model v100 =
      train(read_samples(*folder + "/v100.csv"), load_gpu(*folder + "/v100.json")).model;
  const Samples a100 = read_samples(*folder + "/a100.csv");
  const Model model = adapt(v100, keep_labels(a100, 12), load_gpu(*folder + "/a100.json")).model;
  EXPECT_THAT(mape(model, a100), testing::AllOf(testing::Gt(3), testing::Lt(11)));
}

}  // namespace
}  // namespace wattbridge
