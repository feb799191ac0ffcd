#include <cmath>

#include <gmock/gmock.h>

#include "model/gated/booster.hpp"
#include "model/gated/boosting.hpp"
#include "model/gated/encoding.hpp"
#include "model/gated/head.hpp"
#include "model/gated/xgboost_json.hpp"
#include "model/groups.hpp"
#include "model/inputs.hpp"
#include "numeric/random.hpp"
#include "support/errors.hpp"

namespace wattbridge::gated {
namespace {

using test::error_of;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

Matrix random_matrix(std::size_t rows, std::size_t columns, std::uint64_t seed) {
  Random random(seed);
  Matrix matrix(rows, columns);
  for (std::size_t k = 0; k < columns; ++k) {
    for (double& value : matrix.column(k)) value = random.uniform();
  }
  return matrix;
}

std::vector<Fold> row_folds(std::size_t rows) {
  return grouped_folds(Random(0).permutation(rows), 4, 0);
}

TEST(Peaks, AreThe99thPercentileUnlessTheUnitHardlyRan) {
  std::vector<double> values(1001, 0.0);
  EXPECT_EQ(find_peak("fp64_active", values).value, 1);
  EXPECT_TRUE(find_peak("fp64_active", values).never_ran);
  values[0] = 0.4;
  EXPECT_EQ(find_peak("fp64_active", values).value, 0.4);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i) / 1000;
  EXPECT_DOUBLE_EQ(find_peak("fp64_active", values).value, 0.99);
}

TEST(Encoder, ClipsCountersButNotClocksAndKeepsMissing) {
  const std::vector<ModelInput> inputs = {{.name = "sm_active", .peak = 0.5},
                                          {.name = "sm_clock_mhz", .peak = 1000}};
  Samples samples;
  samples.set_numbers("sm_active", std::vector{0.25, 0.9, missing});
  samples.set_numbers("sm_clock_mhz", std::vector{500.0, 1250.0, 1000.0});
  Matrix encoded = Encoder(inputs).encode(samples);
  EXPECT_THAT(encoded.column(0), ElementsAre(0.5, 1, IsNan()));
  EXPECT_THAT(encoded.column(1), ElementsAre(0.5, 1.25, 1));

  const FeatureLayout layout{.counters = {"fp32_active", "sm_active"}, .fills = {0.3, 0.6}};
  Matrix features = layout.features(Encoder(inputs), samples, find_gpu("t4"));
  EXPECT_THAT(features.column(0), ElementsAre(0.3, 0.3, 0.3));
  EXPECT_THAT(features.column(1), ElementsAre(0.5, 1, 0.6));
  EXPECT_THAT(features.column(2), ElementsAre(40, 40, 40));
}

TEST(Groups, KeepAProgramsSettingsTogetherOrFallBackOnTime) {
  Samples samples(4);
  samples.set_numbers("elapsed_s", std::vector{3.0, 2.0, 1.0, 0.0});
  EXPECT_EQ(group_rows(samples).kind, "time block");
  std::size_t row = 0;
  for (const char* name : {"fft/1", "fft/2", "bfs", "lu/1"}) {
    samples.add_text("workload").set(row++, name);
  }
  EXPECT_THAT(group_rows(samples).of_row, ElementsAre(0, 0, 1, 2));
}

TEST(Network, HasThePapers187WeightsAt23Inputs) {
  EXPECT_EQ((Network{.inputs = 18, .context = std::vector(5, 0.0)}.weight_count()), 187);
}

TEST(Network, GradientMatchesFiniteDifferences) {
  const Matrix x = random_matrix(37, 4, 1);
  const Matrix targets = random_matrix(37, 1, 2);
  for (const bool gated : {true, false}) {
    const Network network{.inputs = 4, .gated = gated, .context = {0.3, -0.7, 0.5, 0.1, -0.2}};
    const auto weights = network.random_weights(3);
    std::vector<double> gradient(weights.size());
    std::vector<double> unused(weights.size());
    network.loss(weights, x, targets.column(0), 0.2, gradient);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const auto loss_at = [&](double step) {
        auto moved = weights;
        moved[k] += step;
        return network.loss(moved, x, targets.column(0), 0.2, unused);
      };
      ASSERT_NEAR(gradient[k], (loss_at(1e-5) - loss_at(-1e-5)) / 2e-5, 1e-6) << "weight " << k;
    }
  }
}

TEST(Head, ValidationShrinksNoiseHarderThanSignal) {
  const Matrix x = random_matrix(60, 4, 1);
  const std::vector base(60, 100.0);
  std::vector<double> signal;
  std::vector<double> noise;
  Random random(2);
  for (std::size_t row = 0; row < 60; ++row) {
    signal.push_back(100 + 40 * x(row, 0) * x(row, 1));
    noise.push_back(100 + 10 * random.normal());
  }
  EXPECT_LE(fit_head(x, base, signal, row_folds(60), {}).fitted.lambda, 0.05);
  EXPECT_GE(fit_head(x, base, noise, row_folds(60), {}).fitted.lambda, 0.3);
}

TEST(Head, WithManyLabelsValidatesOnEveryRowAndFitsOnEveryRow) {
  constexpr std::size_t rows = 7000;
  const Matrix x(rows, 1);
  // Only a fit that counts every block of rows, and no sample of them, finds this mean.
  std::vector<double> watts(rows, 100);
  watts.back() += 10 * rows;
  const auto fit = fit_head(x, std::vector(rows, 90.0), watts, row_folds(rows), {.lambda = 1e-3});
  EXPECT_EQ(fit.fitted.lambda, 1e-3);
  EXPECT_NEAR(fit.fitted.predict(x)[0], 20, 0.1);
  EXPECT_THAT(fit.held_out, testing::AllOf(testing::SizeIs(rows), testing::Each(testing::Gt(99))));
}

TEST(Trees, PredictWhatXgboostPredicts) {
  const Matrix x = random_matrix(400, 5, 1);
  const Matrix unseen = random_matrix(300, 5, 2);
  std::vector<double> watts(x.rows());
  for (std::size_t row = 0; row < x.rows(); ++row) watts[row] = 50 + 200 * x(row, 0) * x(row, 3);
  Booster booster(x, watts, 0, unseen);
  for (int round = 0; round < 60; ++round) booster.add_round();
  EXPECT_THAT(read_xgboost_json(booster.json(), "model").predict(unseen),
              testing::Pointwise(testing::DoubleNear(1e-3), booster.predict_watched()));
}

/// Thresholds come from the features themselves, so that ties are met.
Tree random_tree(std::size_t depth, const Matrix& x, Random& random) {
  Tree tree(1);
  std::vector<std::size_t> depths = {0};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    const std::size_t feature = random.below(x.columns());
    tree[i].value = static_cast<float>(x(random.below(x.rows()), feature));
    if (depths[i] == depth || random.below(8) == 0) continue;
    tree[i].left = static_cast<std::uint32_t>(tree.size());
    tree[i].feature = static_cast<std::uint32_t>(feature);
    tree.resize(tree.size() + 2);
    depths.resize(tree.size(), depths[i] + 1);
  }
  return tree;
}

TEST(Trees, EveryKernelGivesTheBitsOfAPlainWalk) {
  const Matrix x = random_matrix(707, 3, 1);  // Over 255 thresholds a feature, and a short block.
  Random random(2);
  std::vector<Tree> trees(203);
  for (Tree& tree : trees) tree = random_tree(packed_depth, x, random);
  std::vector<float> walked(x.rows(), 7);
  add_leaves(trees, x, walked);
  for (const ForestKernel kernel : supported_kernels()) {
    std::vector<float> packed(x.rows(), 7);
    PackedForest::pack(trees).value().add_leaves(x, packed, kernel);
    EXPECT_EQ(packed, walked) << "kernel " << static_cast<int>(kernel);
  }
  for (Tree& tree : trees) tree = random_tree(packed_depth + 1, x, random);
  EXPECT_FALSE(PackedForest::pack(trees));
}

TEST(Trees, StopEarlyOnNoise) {
  Matrix noise = random_matrix(200, 1, 2);
  const auto fit =
      boost_with_early_stopping(random_matrix(200, 3, 1), noise.column(0), row_folds(200), 0);
  EXPECT_LT(fit.fitted.trees().size(), 30);
}

std::string stump(std::string_view objective, std::string_view left_children) {
  return std::string(R"({"learner": {"feature_names": ["b", "a"], "objective": {"name": ")")
      .append(objective)
      .append(R"("}, "learner_model_param": {"base_score": "[1.0E2]"}, "gradient_booster": {
        "name": "gbtree", "model": {"trees": [{"left_children": )")
      .append(left_children)
      .append(R"(, "right_children": [2, -1, -1], "split_indices": [0, 0, 0],
        "default_left": [0, 0, 0], "split_conditions": [0.5, -10, 30]}]}}}})");
}

TEST(XgboostJson, MatchesFeaturesByName) {
  const std::vector<std::string> names = {"a", "b"};
  Matrix x(2, 2);
  x(0, 0) = 1;
  x(1, 1) = 0.5;
  EXPECT_THAT(read_xgboost_json(stump("reg:squarederror", "[1, -1, -1]"), "m", names).predict(x),
              ElementsAre(90, 130));
}

TEST(XgboostJson, RefusesWhatItCannotReproduce) {
  const auto error_for = [](const std::string& text, const std::vector<std::string>& names) {
    return error_of([&] { read_xgboost_json(text, "m", names); });
  };
  EXPECT_THAT(error_for(stump("reg:squarederror", "[1, -1, -1]"), {"a"}),
              HasSubstr("has \"b\", which is not among the encoded inputs"));
  EXPECT_THAT(error_for(stump("reg:gamma", "[1, -1, -1]"), {"a", "b"}), HasSubstr("reg:gamma"));
  EXPECT_THAT(error_for(stump("reg:squarederror", "[0, -1, -1]"), {"a", "b"}),
              HasSubstr("is not a tree"));
}

}  // namespace
}  // namespace wattbridge::gated
