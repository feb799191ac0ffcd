#include <cmath>
#include <thread>

#include <gmock/gmock.h>

#include "core/columns.hpp"
#include "model/gated/gated_estimator.hpp"
#include "support/errors.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/fit.hpp"

namespace wattbridge {
namespace {

using test::error_of;
using test::toy_samples;
using testing::Contains;
using testing::HasSubstr;
using testing::IsNan;

class GatedFit : public testing::Test {
 protected:
  Model source(const GatedOptions& gated = {.base = BaseKind::mlp}) const {
    return train(toy_samples(v100), v100, {.method = Method::gated, .gated = gated}).model;
  }
  Samples target(std::size_t labels, std::uint64_t seed = 2) const {
    return toy_samples(a100,
                       {.labels = labels, .seed = seed, .compute_share = 0.3, .memory_share = 0.5});
  }
  Metrics unseen(const Model& model) const { return evaluate(model, target(SIZE_MAX, 3)).overall; }

  const Gpu v100 = find_gpu("v100-pcie");
  const Gpu a100 = find_gpu("a100-sxm4-40gb");
};

const gated::Parts& parts_of(const Model& model) {
  return dynamic_cast<const gated::GatedEstimator&>(estimator_in(model)).parts();
}

TEST_F(GatedFit, AdaptingBeatsDirectTransferWithEitherBase) {
  for (const BaseKind kind : {BaseKind::trees, BaseKind::mlp}) {
    const Model base = source({.base = kind});
    EXPECT_LT(base.info().validation->mape_percent, 4);
    EXPECT_GT(unseen(base).mape_percent, 30);
    const Model adapted = adapt(base, target(40), a100).model;
    EXPECT_LT(unseen(adapted).mape_percent, 3);
    EXPECT_NEAR(unseen(adapted).mape_percent, adapted.info().validation->mape_percent, 1);
    EXPECT_GT(unseen(adapted).coverage_percent, 80);
    EXPECT_LT(unseen(adapted).half_width_percent, 8);
  }
}

TEST_F(GatedFit, LabelsThatTheBaseHasSeenDoNotFlatterIt) {
  const Samples labels = toy_samples(a100, {.rows = 40, .compute_share = 0.3, .memory_share = 0.5});
  const Model base = train(labels, a100, {.method = Method::gated}).model;
  const Model again = adapt(base, labels, a100).model;
  EXPECT_GE(again.info().validation->mape_percent, base.info().validation->mape_percent);
  EXPECT_GT(unseen(again).coverage_percent, unseen(base).coverage_percent - 5);
}

TEST_F(GatedFit, AdaptingLeavesTheBaseUnchanged) {
  const Model base = source();
  const std::string before = estimator_in(base).base_json()->text();
  const Model adapted = adapt(base, target(20), a100).model;
  EXPECT_EQ(estimator_in(adapted).base_json()->text(), before);
  EXPECT_EQ(estimator_in(base).base_json()->text(), before);
  EXPECT_EQ(adapted.info().origin.sources.at(0).id, base.id());
}

TEST_F(GatedFit, AllEighteenCountersGive23InputsAnd187Weights) {
  Samples samples = toy_samples(v100, {.rows = 40});
  std::size_t counters = 0;
  for (const ColumnSpec& spec : schema()) {
    if (spec.role != Role::counter || ++counters > 18 || samples.has(spec.name)) continue;
    std::ranges::fill(samples.add_numbers(spec.name), 1);
  }
  EXPECT_EQ(encode(samples, v100).features.size(), 23);
  EXPECT_EQ(parts_of(adapt(source(), samples, a100).model).head->weights.size(), 187);
}

TEST_F(GatedFit, TheHeadUsesACounterThatOnlyTheTargetHas) {
  const auto with_tensor_work = [](Samples samples) {
    for (std::size_t row = 0; row < samples.size(); ++row) {
      const double busy = static_cast<double>(row * 7 % 11) / 10;
      samples.add_numbers("tensor_active")[row] = busy;
      samples.add_numbers("power_w")[row] += 100 * busy;
    }
    return samples;
  };
  const Samples labels = with_tensor_work(target(60));
  const Samples test = with_tensor_work(target(SIZE_MAX, 3));
  const Model base = source();
  EXPECT_LT(evaluate(adapt(base, labels, a100).model, test).overall.mape_percent, 3);
  const Model blind = adapt(base, labels, a100, {.without = {"tensor_active"}}).model;
  EXPECT_GT(evaluate(blind, test).overall.mape_percent, 8);
}

TEST_F(GatedFit, AHugeLambdaLeavesTheScaledBase) {
  const Gpu t4 = find_gpu("t4");
  const Fit scaled =
      adapt(source(), toy_samples(t4), t4, {.gated = {.scale_base = true, .lambda = 1e9}});
  EXPECT_LT(evaluate(scaled.model, toy_samples(t4, {.seed = 5})).overall.mape_percent, 4);
  const Fit unscaled = adapt(source(), toy_samples(t4), t4, {.gated = {.lambda = 1e9}});
  EXPECT_GT(unscaled.model.info().validation->mape_percent, 200);
  EXPECT_THAT(unscaled.summary.warnings, Contains(HasSubstr("--scale-base")));
}

TEST_F(GatedFit, CorrectsAColumnOfTheUsersPredictions) {
  const Model base = source();
  const auto with_base = [&](Samples samples) {
    samples.set_numbers("base_w", base.predict(samples).watts);
    return samples;
  };
  const Model model = adapt({}, with_base(target(40)), a100,
                            {.method = Method::gated, .gated = {.base_column = "base_w"}})
                          .model;
  EXPECT_THAT(model.extra_columns(), testing::ElementsAre("base_w"));
  EXPECT_LT(evaluate(model, with_base(target(SIZE_MAX, 3))).overall.mape_percent, 3);
  EXPECT_THAT(model.predict(target(0)).flags, testing::Each(flag::no_counters));
}

TEST_F(GatedFit, PeaksComeFromEveryRowOrFromACalibration) {
  Samples samples = target(20);
  std::ranges::fill(samples.add_numbers("dram_active").subspan(200), 1.2);
  const Model base = source();
  EXPECT_EQ(adapt(base, samples, a100).model.info().inputs[1].peak, 1.2);
  const ModelInfo calibrated =
      adapt(base, samples, a100, {.peaks = measure_peaks(target(0))}).model.info();
  EXPECT_NEAR(calibrated.inputs[1].peak, 0.79, 0.02);
  EXPECT_EQ(calibrated.origin.peaks, "calibration");
}

TEST_F(GatedFit, FlagsRowsThatItCannotVouchFor) {
  Samples rows;
  rows.set_numbers("sm_active", std::vector{0.5, missing, missing, 0.5, 0.5});
  rows.set_numbers("dram_active", std::vector{0.4, 0.4, missing, 0.4, 0.4});
  rows.set_numbers("sm_clock_mhz", std::vector{1200.0, 1200.0, 1200.0, 1900.0, 1200.0});
  rows.add_text("slice").set(4, "1");
  const Predictions predicted = adapt(source(), target(40), a100).model.predict(rows);
  EXPECT_THAT(predicted.flags, testing::ElementsAre(0, flag::missing_counter, flag::no_counters,
                                                    flag::out_of_range, flag::slice));
  EXPECT_NEAR(predicted.watts[1], predicted.watts[0], 10) << "a missing counter is not a zero";
  EXPECT_GT(predicted.high_w[1] - predicted.low_w[1],
            2 * (predicted.high_w[0] - predicted.low_w[0]));
  EXPECT_GT(predicted.high_w[3], 1.3 * predicted.watts[3]) << "a clock a third beyond any label";
  EXPECT_THAT(predicted.watts[2], IsNan());
  EXPECT_THAT(predicted.watts[4], IsNan());
}

TEST_F(GatedFit, ResultsDependOnNeitherBatchesNorThreads) {
  const Model model = adapt(source(), target(40), a100).model;
  const Samples samples = target(0, 4);
  std::vector<double> one_by_one(samples.size());
  const auto predict_every_other = [&](std::size_t first) {
    for (std::size_t row = first; row < samples.size(); row += 2) {
      one_by_one[row] = model.predict(samples.select({&row, 1})).watts[0];
    }
  };
  std::thread other(predict_every_other, 1);
  predict_every_other(0);
  other.join();
  EXPECT_EQ(one_by_one, model.predict(samples).watts);

  const Samples large = toy_samples(a100, {.rows = 70'000});
  std::vector<double> on_one_thread(large.size());
  model.predict(model.input_columns(large), {.watts = on_one_thread});
  EXPECT_TRUE(on_one_thread == model.predict(large).watts);
}

TEST_F(GatedFit, TheSeedDecidesTheModel) {
  const Samples few = toy_samples(v100, {.rows = 20});
  EXPECT_EQ(train(few, v100, {.method = Method::gated}).model.id(),
            train(few, v100, {.method = Method::gated}).model.id());
  const Model base = source();
  EXPECT_EQ(adapt(base, target(20), a100).model.id(), adapt(base, target(20), a100).model.id());
  EXPECT_NE(parts_of(adapt(base, target(20), a100).model).head->weights,
            parts_of(adapt(base, target(20), a100, {.seed = 1}).model).head->weights);
}

TEST_F(GatedFit, WarnsOfAnotherGpuAndKeepsLabelsOverTheLimit) {
  Samples samples = target(SIZE_MAX);
  samples.add_text("gpu").fill("NVIDIA A100-SXM4-40GB");
  const Fit fit = adapt(source(), samples, find_gpu("t4"));
  EXPECT_EQ(fit.model.info().origin.labels, samples.size());
  EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("name the GPU \"NVIDIA A100-SXM4-40GB\"")));
  EXPECT_THAT(fit.summary.warnings, Contains(HasSubstr("exceed the 70 W limit")));
  samples.add_text("gpu").set(0, "Tesla T4");
  EXPECT_THAT(error_of([&] { train(samples, a100); }), HasSubstr("mix parts"));
}

TEST_F(GatedFit, RefusesTablesThatCannotBeFitted) {
  EXPECT_THAT(error_of([&] { adapt(source(), target(2), a100); }), HasSubstr("have 2 labels"));
  Samples samples = target(SIZE_MAX);
  EXPECT_THROW(train(samples, a100, {.extra_counters = {"energy_j"}}), UsageError);
  samples.add_numbers("power_w")[6] = -5;
  EXPECT_THAT(error_of([&] { train(samples, a100); }), HasSubstr("row 7: power_w is -5"));
}

}  // namespace
}  // namespace wattbridge
