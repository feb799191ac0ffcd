// A column or a function of the user's own predictions, and the encoding to fit one on. Samples are
// simulated.

#include <cmath>

#include <gmock/gmock.h>

#include "model/model_text.hpp"
#include "numeric/random.hpp"
#include "support/errors.hpp"
#include "support/run.hpp"
#include "support/toy_gpu.hpp"
#include "wattbridge/evaluate.hpp"
#include "wattbridge/explain.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/model_file.hpp"
#include "wattbridge/per_device.hpp"
#include "wattbridge/what_if.hpp"

namespace wattbridge {
namespace {

using test::error_of;
using test::toy_samples;
using testing::Contains;
using testing::HasSubstr;

class OwnBase : public testing::Test {
 protected:
  /// Power has a part that no counter shows. `base_w` is half of it, with an error of 2%.
  Samples rows(std::size_t count, std::uint64_t seed) const {
    Samples samples = toy_samples(gpu, {.rows = count, .seed = seed});
    Random random(seed);
    const std::span<double> watts = samples.add_numbers("power_w");
    const std::span<double> base = samples.add_numbers("base_w");
    for (std::size_t i = 0; i < count; ++i) {
      watts[i] *= std::exp(0.1 * random.normal());
      base[i] = watts[i] / 2 * std::exp(0.02 * random.normal());
    }
    return samples;
  }

  Fit fit(const Samples& samples, Method method = Method::physical) const {
    return adapt({}, samples, gpu, {.method = method, .gated = {.base_column = "base_w"}});
  }

  const Gpu gpu = find_gpu("v100-pcie");
  const Samples labels = rows(40, 1);
  const Samples others = rows(400, 2);
  const Model plain = adapt(std::span<const Model>(), labels, gpu).model;
  const Model based = adapt({}, labels, gpu, {.gated = {.base_column = "base_w"}}).model;
};

TEST_F(OwnBase, AGoodOneIsScaledAndBelievedAndNarrowsTheIntervals) {
  const Metrics with = evaluate(based, others).overall;
  const Metrics without = evaluate(plain, others).overall;
  EXPECT_EQ(based.info().method, Method::physical);
  EXPECT_LT(with.mape_percent, without.mape_percent / 3);
  EXPECT_LT(with.half_width_percent, without.half_width_percent / 3);
  EXPECT_GT(with.coverage_percent, 85);
  EXPECT_NEAR(based.info().validation->mape_percent, with.mape_percent, 1);
  EXPECT_EQ(model_from_text(model_to_text(based)).predict(others).high_w,
            based.predict(others).high_w);
  const Breakdown parts = explain(based, others);
  EXPECT_NEAR(parts.idle_w[0] + parts.compute_w[0] + parts.memory_w[0] + parts.transfer_w[0],
              based.predict(others).watts[0], 1e-6);
}

TEST_F(OwnBase, TwoProgramsWithManyLabelsCanShowThatItIsGood) {
  Samples two = labels;
  for (std::size_t row = 0; row < two.size(); ++row) {
    two.add_text("workload").set(row, row % 2 == 0 ? "a" : "b");
  }
  EXPECT_LT(evaluate(fit(two).model, others).overall.mape_percent, 4);
}

TEST_F(OwnBase, NoiseIsLeftOut) {
  Samples noisy = labels;
  Random random(3);
  for (double& value : noisy.add_numbers("base_w")) value = 50 + 200 * random.uniform();
  const Fit result = fit(noisy);
  EXPECT_EQ(result.model.id(), plain.id());
  EXPECT_THAT(result.summary.warnings, Contains(HasSubstr("left out")));
}

TEST_F(OwnBase, OneThatCannotBeWattsIsLeftOutOrRefusedWithItsUsualCause) {
  Samples wild = labels;
  std::ranges::fill(wild.add_numbers("base_w"), 4700);
  const Fit result = fit(wild);
  EXPECT_EQ(result.model.id(), plain.id());
  EXPECT_THAT(result.summary.warnings, Contains(HasSubstr("descriptors")));
  EXPECT_THAT(error_of([&] { fit(wild, Method::gated); }), HasSubstr("typically 4700 W"));
}

TEST_F(OwnBase, ARowWithNoUsableBaseGetsThePlainPredictionAndAWildOneAWideInterval) {
  Samples some = others.select(std::vector<std::size_t>{0, 1, 2});
  some.set_numbers("base_w", std::vector{missing, -5.0, 1e-3});
  const Predictions got = based.predict(some);
  const Predictions wanted = plain.predict(some);
  for (const std::size_t row : {0, 1}) {
    EXPECT_EQ(got.watts[row], wanted.watts[row]);
    EXPECT_EQ(got.high_w[row], wanted.high_w[row]);
    EXPECT_NE(got.flags[row] & flag::missing_counter, 0);
  }
  EXPECT_GT(got.watts[2], wanted.watts[2] / 2);
  EXPECT_GT(got.high_w[2], wanted.watts[2]);
}

TEST_F(OwnBase, AsASourceAModelPassesOnWhatItKnowsWithoutIt) {
  for (const char* name : {"v100-pcie", "t4"}) {
    const Gpu target = find_gpu(name);
    const Samples samples = toy_samples(target, {.rows = 12, .seed = 5});
    EXPECT_EQ(adapt(based, samples, target).model.predict(samples).watts,
              adapt(plain, samples, target).model.predict(samples).watts);
  }
}

TEST_F(OwnBase, AWhatIfAsksAFunctionAgainAndRefusesAColumn) {
  const BaseFunction base = [&](const Samples& samples) {
    std::vector<double> watts = plain.predict(samples).watts;
    for (double& value : watts) value /= 2;
    return watts;
  };
  const std::vector<double> slow(others.size(), 800);
  const Samples shifted = at_clocks(based, others, slow, base);
  EXPECT_EQ(shifted.number_at("base_w", 0), base(shifted)[0]);
  EXPECT_FALSE(at_clocks(others, slow).has("base_w"));
  const std::vector<double> clocks = highest_clocks(based, others, 130, {.base = base});
  const Predictions capped = based.predict(at_clocks(based, others, clocks, base));
  for (std::size_t row = 0; row < clocks.size(); ++row) {
    EXPECT_TRUE(capped.high_w[row] <= 130 || clocks[row] == std::ranges::min(clocks)) << row;
  }

  const test::TempDir dir;
  dir.write("rows.csv", test::plain_csv(labels));
  for (const Method method : {Method::physical, Method::gated}) {
    save_model(fit(labels, method).model, dir.path("m.json"));
    const std::string predict = "wattbridge predict m.json rows.csv ";
    for (const char* what_if : {"--set sm_clock_mhz=800", "--set sm_active=0", "--max-power 99"}) {
      const auto done = test::run(dir, predict + what_if);
      EXPECT_EQ(done.status, 1) << what_if;
      EXPECT_THAT(done.err, HasSubstr("would not hold"));
      EXPECT_EQ(done.out, "");
    }
    EXPECT_EQ(test::run(dir, predict + "--set base_w=60").status, 0);
  }
}

TEST_F(OwnBase, HeadsGoOnTopOfItAndHideItFromNoWhatIf) {
  Samples fleet = labels;
  for (std::size_t row = 0; row < fleet.size(); ++row) {
    fleet.add_text("device_uuid").set(row, row % 2 == 0 ? "GPU-a" : "GPU-b");
  }
  const Model model = adapt_per_device({}, fleet, gpu, {.gated = {.base_column = "base_w"}}).model;
  EXPECT_LT(evaluate(model, fleet).overall.mape_percent, 3);
  EXPECT_THAT(error_of([&] { highest_clocks(model, fleet, 100); }), HasSubstr("would not hold"));
}

TEST_F(OwnBase, ARowEncodesAloneAsItDidAmongTheModelsRows) {
  const Encoded whole = encode(labels, gpu);
  const Samples one = labels.select(std::vector<std::size_t>{7});
  const Encoded alone = encode(one, based);
  ASSERT_EQ(alone.features, whole.features);
  for (const std::string& name : whole.features) {
    EXPECT_EQ(alone.table.number_at(name, 0), whole.table.number_at(name, 7)) << name;
  }
  EXPECT_THAT(error_of([&] { encode(one, gpu); }),
              HasSubstr("1 row cannot show the usual maximum"));
  EXPECT_EQ(encode(one, gpu, {.peaks = measure_peaks(labels)}).table.number_at("sm_active", 0),
            whole.table.number_at("sm_active", 7));

  Samples of_another = one;
  of_another.add_text("gpu").fill("Tesla T4");
  EXPECT_THAT(error_of([&] { encode(of_another, based); }), HasSubstr("T4"));
}

}  // namespace
}  // namespace wattbridge
