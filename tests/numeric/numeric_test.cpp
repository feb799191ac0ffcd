#include <cmath>

#include <gmock/gmock.h>

#include "numeric/folds.hpp"
#include "numeric/metrics.hpp"
#include "numeric/minimise.hpp"
#include "numeric/random.hpp"
#include "numeric/statistics.hpp"
#include "numeric/vector_math.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

TEST(Statistics, SkipMissingValues) {
  const std::vector values = {4.0, missing, 1.0, 3.0, 2.0};
  EXPECT_EQ(mean(values), 2.5);
  EXPECT_NEAR(standard_deviation(values), 1.29099, 1e-5);
  EXPECT_EQ(quantile(values, 0), 1);
  EXPECT_DOUBLE_EQ(quantile(values, 0.99), 3.97);
  EXPECT_TRUE(is_missing(mean(std::vector{missing})));
  EXPECT_NEAR(student_t_quantile(0.975, 2), 4.3027, 1e-4);
}

TEST(Metrics, MatchAWorkedExample) {
  MetricsAccumulator accumulator;
  accumulator.add(100, 110, 95, 125);
  accumulator.add(200, 160, 150, 170);
  const Metrics metrics = accumulator.result();
  EXPECT_DOUBLE_EQ(metrics.mape_percent, 15);
  EXPECT_DOUBLE_EQ(metrics.rmse_w, std::sqrt(850));
  EXPECT_DOUBLE_EQ(metrics.energy_bias_percent, -10);
  EXPECT_DOUBLE_EQ(metrics.coverage_percent, 50);
  EXPECT_DOUBLE_EQ(metrics.half_width_percent, 10);
}

TEST(Folds, TestEachRowOnceAndNeverSplitAGroup) {
  Random random(1);
  std::vector<std::size_t> groups(200);
  for (std::size_t& group : groups) group = random.below(13);
  std::vector<int> tested(groups.size(), 0);
  for (const Fold& fold : grouped_folds(groups, 5, 0)) {
    const auto trained = take(groups, fold.train);
    EXPECT_EQ(fold.train.size() + fold.test.size(), groups.size());
    for (const std::size_t row : fold.test) {
      ++tested[row];
      EXPECT_EQ(std::ranges::count(trained, groups[row]), 0);
    }
  }
  EXPECT_THAT(tested, testing::Each(1));
  EXPECT_TRUE(grouped_folds(std::vector<std::size_t>{0, 0}, 5, 0).empty());
}

TEST(Minimise, FindsTheBottomOfRosenbrocksValley) {
  const auto valley = [](std::span<const double> p, std::span<double> gradient) {
    const double across = p[1] - p[0] * p[0];
    gradient[0] = -400 * p[0] * across - 2 * (1 - p[0]);
    gradient[1] = 200 * across;
    return 100 * across * across + (1 - p[0]) * (1 - p[0]);
  };
  EXPECT_THAT(minimise(valley, {-1.2, 1}), testing::Each(testing::DoubleNear(1, 1e-4)));
}

TEST(Minimise, PassesOnExceptions) {
  EXPECT_THROW(minimise([](auto, auto) -> double { throw Error("stop"); }, {0}), Error);
}

TEST(VectorMath, TanhMatchesTheStandardLibrary) {
  std::vector<double> inputs = {-1e300, 1e300};
  for (int i = -3000; i <= 3000; ++i) inputs.push_back(i / 100.0);
  std::vector<double> values = inputs;
  tanh_in_place(values);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    ASSERT_NEAR(values[i], std::tanh(inputs[i]), 1e-12) << inputs[i];
  }
}

TEST(Random, HasTheRightMomentsAndSeparateStreams) {
  Random random(7);
  std::vector<double> draws(20'000);
  for (double& draw : draws) draw = random.normal();
  EXPECT_NEAR(mean(draws), 0, 0.03);
  EXPECT_NEAR(standard_deviation(draws), 1, 0.03);
  EXPECT_NE(Random(7, 0).next(), Random(7, 1).next());
}

}  // namespace
}  // namespace wattbridge
