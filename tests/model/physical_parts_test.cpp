#include <numeric>

#include <gmock/gmock.h>

#include "model/physical/calibration.hpp"
#include "model/physical/cells.hpp"
#include "model/physical/imputer.hpp"
#include "model/physical/physical_estimator.hpp"
#include "numeric/random.hpp"
#include "support/errors.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::physical {
namespace {

std::vector<ModelInput> some_inputs() {
  return {{"sm_active"},     {"fp64_active"},        {"dram_active"},
          {"pcie_rx_bytes"}, {"sm_clock_mhz", 1400}, {"mem_clock_mhz", 900}};
}

DatasheetPrior datasheet(std::string_view id = "v100-pcie") {
  const Gpu gpu = find_gpu(id);
  return datasheet_prior(gpu, some_inputs(), gpu.tdp_w);
}

Prior plain_prior() { return informed_prior(datasheet(), find_gpu("v100-pcie"), {}); }

Vector random_vector(Random& random, std::size_t size) {
  Vector values(size);
  for (double& value : values) value = random.uniform(0.1, 1);
  return values;
}

/// Labels that the prior's mean fits to within 5%, in groups of three.
std::vector<Observation> observations_of(const Prior& prior, std::size_t count) {
  Random random(1);
  std::vector<Observation> observations(count);
  Vector gradient(prior.belief.mean.size());
  for (std::size_t i = 0; i < count; ++i) {
    Observation& seen = observations[i];
    seen.point.x = random_vector(random, some_inputs().size());
    prior.trend.locate(seen.point);
    const Vector coefficients = prior.trend.coefficients(prior.belief.mean);
    seen.log_watts =
        prior.trend.evaluate(coefficients, seen.point, gradient).log_watts + 0.05 * random.normal();
    seen.group = i / 3;
  }
  return observations;
}

std::size_t index_of(const Equation& equation, std::string_view name) {
  const std::vector<std::string> names = equation.coefficient_names();
  return std::ranges::find(names, name) - names.begin();
}

TEST(LinearAlgebra, InvertsAndSolvesAndRefusesAnIndefiniteMatrix) {
  Matrix a(2, 2);
  add_outer(a, 1, Vector{2, 1});
  a(1, 1) += 1;  // {{4, 2}, {2, 2}}
  EXPECT_DOUBLE_EQ(inverse(a)(0, 1), -0.5);
  EXPECT_DOUBLE_EQ(cholesky(a)(1, 0), 1);
  EXPECT_THAT(solve(a, Vector{8, 6}), testing::Pointwise(testing::DoubleEq(), {1, 2}));
  a(1, 1) = 0;
  EXPECT_THAT(test::error_of([&] { inverse(a); }), testing::HasSubstr("not positive definite"));
}

TEST(Equation, ItsGradientMatchesFiniteDifferencesUnderAndAtTheLimit) {
  const Prior prior = plain_prior();
  for (const Vector& x : {Vector{0.3, 0.1, 0.2, 0.1, 0.6, 1}, Vector{1, 1, 0.9, 1, 1.05, 0.9}}) {
    const auto log_watts = [&](const Vector& parameters, Vector& gradient) {
      gradient.resize(parameters.size());
      return prior.trend.evaluate(prior.trend.coefficients(parameters), {x}, gradient).log_watts;
    };
    Vector gradient;
    Vector unused;
    const double here = log_watts(prior.belief.mean, gradient);
    EXPECT_LT(std::exp(here), 1.03 * 250);
    for (std::size_t k = 0; k < gradient.size(); ++k) {
      Vector moved = prior.belief.mean;
      moved[k] += 1e-6;
      EXPECT_NEAR((log_watts(moved, unused) - here) / 1e-6, gradient[k], 1e-5) << k;
    }
  }
}

TEST(Kernel, TheVectorLoopsAgreeWithPlainSums) {
  Random random(2);
  constexpr std::size_t size = 21;  // Not a whole number of blocks.
  Matrix centres(size, 1);
  std::ranges::copy(random_vector(random, size), centres.column(0).begin());
  const Vector weights = random_vector(random, size);
  std::vector<Block> blocks(blocks_for(size));
  const double value = Surface({1}, centres, weights).evaluate(std::vector{9.0F, 0.5F}, 2, blocks);

  Vector features;
  for (const double centre : centres.column(0)) {
    features.push_back(2 * similarity(std::vector{static_cast<float>(centre)}, std::vector{0.5F}));
  }
  EXPECT_NEAR(value, dot(features, weights), 1e-4);

  Matrix form(size, size);
  add_outer(form, 1, weights);
  std::vector<std::size_t> slots(size);
  std::iota(slots.begin(), slots.end(), 0);
  std::vector<Block> batch(QuadraticForm::batch * blocks.size());
  std::ranges::copy(blocks, batch.begin() + 4);  // The third vector.
  EXPECT_THAT(
      QuadraticForm(form, slots, blocks.size()).evaluate(batch),
      testing::ElementsAre(0, 0, testing::FloatNear(static_cast<float>(value * value), 1e-3F), 0));
}

TEST(DatasheetPrior, AFullFp64PipeCostsLessOnAPartWithFewOfThem) {
  const auto watts = [](std::string_view id) {
    const DatasheetPrior prior = datasheet(id);
    return std::exp(prior.belief.mean[index_of(prior.equation, "fp64_active")]);
  };
  EXPECT_GT(watts("v100-pcie"), 3 * watts("rtx2080ti"));
}

TEST(Transfer, ASourceCountsMoreFromANearerGpuWithTheSameCounters) {
  const DatasheetPrior start = datasheet();
  std::vector<std::string> all;
  for (const ModelInput& input : some_inputs()) all.push_back(input.name);
  const auto shift = [&](std::string_view source, const std::vector<std::string>& counters) {
    const std::vector<SourcePrior> sources = {{find_gpu(source), {{"sm_active", 1}}, counters}};
    const std::size_t k = index_of(start.equation, "sm_active");
    return informed_prior(start, find_gpu("v100-pcie"), sources).belief.mean[k] -
           start.belief.mean[k];
  };
  EXPECT_GT(shift("v100-pcie", all), 0.9);
  EXPECT_LT(shift("rtx8000", all), 0.8);
  EXPECT_LT(shift("l4", all), shift("rtx8000", all));
  EXPECT_LT(shift("v100-pcie", {"sm_active"}), 0.3);
}

TEST(Transfer, EveryBuiltInPriorIsOfAValidGpuAndNamesRealCoefficients) {
  ASSERT_FALSE(built_in_priors().empty());
  for (const SourcePrior& source : built_in_priors()) {
    validate(source.gpu);
    std::vector<ModelInput> inputs;
    inputs.reserve(source.inputs.size());
    for (const std::string& name : source.inputs) inputs.push_back({name});
    const auto names = datasheet_prior(source.gpu, inputs, 100).equation.coefficient_names();
    for (const auto& [name, log_offset] : source.log_offsets) {
      EXPECT_THAT(names, testing::Contains(name)) << source.gpu.name;
    }
  }
}

TEST(Cells, HoldEveryRowOnceAndNeverMixGroups) {
  Random random(3);
  Matrix x(500, 1);
  std::ranges::copy(random_vector(random, 500), x.column(0).begin());
  std::vector<std::size_t> groups(500);
  for (std::size_t row = 0; row < groups.size(); ++row) groups[row] = row % 4;
  const std::vector<Cell> cells = gather_cells({{"sm_active"}}, x, groups, 40);
  EXPECT_EQ(cells.size(), 40);
  std::vector<int> seen(500);
  for (const Cell& cell : cells) {
    for (const std::size_t row : cell) {
      ++seen[row];
      EXPECT_EQ(groups[row], groups[cell[0]]);
      EXPECT_NEAR(x(row, 0), x(cell[0], 0), 0.25);
    }
  }
  EXPECT_THAT(seen, testing::Each(1));
  EXPECT_EQ(gather_cells({{"sm_active"}}, Matrix(500, 1), groups, 40).size(), 4);
}

TEST(Imputer, GuessesAMissingInputFromOneThatMovesWithIt) {
  Matrix x(101, 2);
  for (std::size_t i = 0; i < x.rows(); ++i) x(i, 0) = x(i, 1) = 0.01 * static_cast<double>(i);
  const std::vector<Input> inputs = {{"a"}, {"b"}};
  const Gaussian distribution = input_distribution(x);
  Vector row = {0.9, missing};
  EXPECT_TRUE(Imputer(inputs, distribution).fill(row));
  EXPECT_THAT(row, testing::ElementsAre(0.9, testing::DoubleNear(0.9, 0.05)));
}

TEST(Calibration, HeldOutErrorsAreThoseOfConditioningOnTheOtherGroups) {
  const Prior prior = plain_prior();
  const std::vector<Observation> observations = observations_of(prior, 12);
  const Inference inference = infer(prior, observations, {});
  const Matrix covariance = inverse(inference.precision);
  const Vector departures = product(covariance, inference.weights);
  const std::vector<std::size_t> others = {3, 4, 5, 6, 7, 8, 9, 10, 11};
  const Vector weights =
      solve(principal_block(covariance, others), std::span(departures).subspan(3));
  EXPECT_NEAR(hold_out_groups(observations, inference).errors[0],
              departures[0] - dot(covariance.column(0).subspan(3), weights), 1e-6);
}

TEST(Posterior, TheVarianceIsExactForFewLabelsAndNearItForMany) {
  const Prior prior = plain_prior();
  for (const std::size_t count : {30, 240}) {
    const std::vector<Observation> observations = observations_of(prior, count);
    const Inference inference = infer(prior, observations, {});
    const PhysicalEstimator estimator({summarise(prior, observations, inference)});
    EXPECT_EQ(estimator.fitted().posterior.correction.size(), std::min(count, most_centres));

    // The exact posterior variance at the first label's place, for a new workload.
    const auto& [correction, group, noise] = inference.variances;
    const Matrix through_trend = product(product(inference.gradients, prior.belief.covariance),
                                         transposed(inference.gradients));
    Vector link(count);
    for (std::size_t i = 0; i < count; ++i) {
      link[i] = through_trend(i, 0) + correction * inference.error_scales[i] *
                                          inference.error_scales[0] * inference.similarity(i, 0);
    }
    const double exact = link[0] + group * inference.error_scales[0] * inference.error_scales[0] -
                         dot(link, product(inference.precision, link));
    Matrix x(1, some_inputs().size());
    for (std::size_t k = 0; k < x.columns(); ++k) x(0, k) = observations[0].point.x[k];
    EXPECT_NEAR(estimator.covariance(x, std::vector<std::size_t>{0})(0, 0), exact,
                (count <= most_variance_centres ? 0.001 : 0.2) * exact);
  }
}

TEST(Scatter, RowsThatOnlyPassThroughALevelSayLittleOfItsNoise) {
  const auto variance_between = [](std::size_t steady_rows) {
    Random random(1);
    Vector predicted(steady_rows, 100);
    predicted.resize(steady_rows + 30, 300);
    Vector watts = predicted;
    for (double& value : watts) value *= std::exp((value > 200 ? 0.5 : 0.01) * random.normal());
    return fit_scatter(watts, predicted, 0, 0).at(300);
  };
  EXPECT_GT(variance_between(300), 0.3 * 0.3);
  EXPECT_NEAR(variance_between(10'000), 0.16 * 0.16, 1e-9);
}

}  // namespace
}  // namespace wattbridge::physical
