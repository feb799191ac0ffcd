#include "wattbridge/study.hpp"

#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "io/json.hpp"
#include "numeric/statistics.hpp"
#include "sim/tables.hpp"
#include "study/holdout.hpp"
#include "study/results.hpp"
#include "support/errors.hpp"
#include "wattbridge/fit.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using enum Condition;

Platform simulated(std::string_view id, std::size_t rows = 126) {
  const Gpu gpu = find_gpu(id);
  return {.samples = sim::sweep_table(gpu, rows),
          .gpu = gpu,
          .calibration_peaks = measure_peaks(sim::stress_table(gpu))};
}

std::vector<Platform> three_gpus() {
  return {simulated("v100-pcie"), simulated("rtx2080ti"), simulated("a100-pcie-40gb")};
}

/// The first platform is the source.
Study study_of(std::span<const Platform> platforms, const StudyOptions& options) {
  return run_study(platforms.first(1), platforms.subspan(1), options);
}

StudyOptions small(Split split = Split::workloads) {
  return {.splits = {split},
          .repeats = 1,
          .label_percent = 15,
          .curve_percents = {},
          .curve_counts = {},
          .ablations = false,
          .threads = 1};
}

double mape(const Study& study, std::size_t platform, Condition condition) {
  return results_of(study)
      .cell(results_of(study).splits[0], platform, condition)
      .repeats.at(0)
      .mape_percent;
}

/// A regressor that predicts the mean, and keeps all that its fits were shown.
struct Spy {
  std::multiset<std::vector<double>> fits;
  std::set<std::size_t> widths;

  Regressor regressor() {
    return [this](const InputMatrix& inputs, std::span<const double> watts, std::uint64_t) {
      std::vector<double> seen(inputs.values.begin(), inputs.values.end());
      seen.insert(seen.end(), watts.begin(), watts.end());
      fits.insert(seen);
      widths.insert(inputs.columns.size());
      return
          [level = mean(watts)](const InputMatrix& rows) { return std::vector(rows.rows, level); };
    };
  }
};

TEST(Claims, TheSearchAgreesWithTheStudyWhereTheyOverlap) {
  std::vector<Platform> platforms = {simulated("v100-pcie"), simulated("t4"), simulated("l4")};
  StudyOptions options = small();
  options.ablations = options.claims = true;
  Spy spy;
  options.base = spy.regressor();
  const Study study =
      run_study(std::vector{platforms[0], platforms[2]}, {&platforms[1], 1}, options);
  const std::vector<SettingResult>& tried = results_of(study).splits[0].settings;

  // One or two sources, scaled or not, with 18, 9, 5, 3 or 2 counters, and five descriptors.
  ASSERT_EQ(tried.size(), 20U);
  EXPECT_THAT(spy.widths, testing::IsSupersetOf({23, 14, 10, 8, 7}));
  EXPECT_EQ(tried.back().setting.text(), "2 sources, scaled, 15%, 2 counters");
  for (const Condition same : {gated, naive_few, direct_transfer, oracle, ungated, mlp_base}) {
    EXPECT_EQ(tried[0].mape_percent.at(same), mape(study, 1, same)) << describe(same).id;
  }
  // As shares of TDP a 250 W and a 72 W source both suit a 70 W target.
  for (const std::size_t unscaled : {0U, 2U}) {
    EXPECT_LT(2 * tried[unscaled + 1].mape_percent.at(direct_transfer),
              tried[unscaled].mape_percent.at(direct_transfer));
  }
  EXPECT_THAT(study.report(), HasSubstr("Chosen on the test set"));
  EXPECT_THAT(study.report(), testing::ContainsRegex("fine-tuning +gap +gap +at least 2 +0 of 0"));
}

TEST(Claims, HoldOnThePapersOwnTables) {
  // Its A100, the one target for which it gives every figure.
  const SettingResult a100{.mape_percent = {{gated, 8.1},
                                            {oracle, 5.6},
                                            {direct_transfer, 17.5},
                                            {naive_few, 22.1},
                                            {no_descriptors, 13.7},
                                            {no_bandwidth, 13.4},
                                            {ungated, 8.5},
                                            {fine_tuning, 10.2},
                                            {mlp_base, 8.5}}};
  SettingResult worse = a100;
  worse.mape_percent[gated] = 13;
  for (const Claim& claim : paper_claims()) {
    EXPECT_GT(claim.margin(a100.figure(claim)), -1e-9) << claim.id;
    EXPECT_LT(claim.margin(worse.figure(claim)), 0) << claim.id;
  }
}

class Leak : public ::testing::TestWithParam<Split> {
 protected:
  static std::vector<std::size_t> test_rows(std::span<const Platform> platforms, std::size_t i) {
    if (GetParam() == Split::rows) return hold_out_rows(platforms[i].samples, 0.25, 0).test;
    std::vector<Samples> tables;
    for (const Platform& platform : platforms) tables.push_back(platform.samples);
    return hold_out_workloads(tables, 0.25, 0)[i].test;
  }

  static Study spied_on(std::span<const Platform> platforms, Spy& spy) {
    StudyOptions options = small(GetParam());
    options.ablations = true;
    options.curve_counts = {6};
    options.base = spy.regressor();
    return study_of(platforms, options);
  }

  /// Inflates the label and two counters of a row, which would move any peak that saw it.
  static void poison(Platform& platform, std::size_t row) {
    platform.samples.add_numbers(column::power)[row] *= 3;
    platform.samples.add_numbers("pcie_rx_bytes")[row] = 1e12;
    platform.samples.add_numbers(column::sm_clock)[row] *= 3;
  }
};

TEST_P(Leak, TestLabelsReachNoFitAndTestRowsReachNoPeak) {
  const std::vector<Platform> clean = three_gpus();
  std::vector<Platform> poisoned = clean;
  for (std::size_t i = 0; i < clean.size(); ++i) {
    const std::vector<std::size_t> rows = test_rows(clean, i);
    // The first test row keeps its counters, as a witness of each model.
    poisoned[i].samples.add_numbers(column::power)[rows[0]] *= 3;
    for (const std::size_t row : std::span(rows).subspan(1)) poison(poisoned[i], row);
  }
  Spy before;
  Spy after;
  const Study a = spied_on(clean, before);
  const Study b = spied_on(poisoned, after);

  EXPECT_GT(before.fits.size(), 15U);
  EXPECT_TRUE(before.fits == after.fits);
  for (std::size_t i = 0; i < clean.size(); ++i) {
    for (const ConditionInfo& info : main_conditions()) {
      const auto witness = [&](const Study& study) {
        return results_of(study)
            .cell(results_of(study).splits[0], i, info.condition)
            .predicted_w.at(0);
      };
      EXPECT_EQ(witness(a), witness(b)) << info.id;
      EXPECT_NE(mape(a, i, info.condition), mape(b, i, info.condition)) << info.id;
    }
  }
}

TEST_P(Leak, TheSamePoisonInThePoolIsSeen) {
  std::vector<Platform> platforms = three_gpus();
  Spy before;
  spied_on(platforms, before);
  const std::vector<std::size_t> held = test_rows(platforms, 1);
  std::size_t row = 0;
  while (std::ranges::count(held, row) > 0) ++row;
  poison(platforms[1], row);
  Spy after;
  spied_on(platforms, after);
  EXPECT_FALSE(before.fits == after.fits);
  // All five descriptors, each one removed, and none.
  EXPECT_EQ(after.widths, (std::set<std::size_t>{18, 22, 23}));
}

INSTANTIATE_TEST_SUITE_P(Study, Leak, ::testing::Values(Split::workloads, Split::rows));

TEST(Study, ThreadsChangeNothingAndEveryAblationRuns) {
  const std::vector<Platform> platforms = three_gpus();
  StudyOptions options = small();
  options.ablations = true;
  std::vector<std::size_t> left;
  options.progress = [&](std::string_view, std::size_t done, std::size_t total) {
    left.push_back(total - done);
  };
  const Study alone = study_of(platforms, options);
  options.threads = 3;
  const Study together = study_of(platforms, options);
  EXPECT_EQ(alone.json(), together.json());
  EXPECT_EQ(left.back(), 0U);

  for (const ConditionInfo& info : ablation_conditions()) {
    // The parts have one TDP.
    if (info.condition == scaled_base) continue;
    EXPECT_NE(mape(alone, 2, info.condition), mape(alone, 2, info.reference)) << info.id;
  }
  EXPECT_EQ(mape(alone, 2, scaled_base), mape(alone, 2, gated));
  EXPECT_EQ(mape(alone, 0, direct_transfer), mape(alone, 0, oracle));
}

TEST(Study, AdaptingBeatsDirectTransferAcrossPowerClasses) {
  const std::vector platforms = {simulated("v100-pcie", 252), simulated("t4", 252)};
  const Study study = study_of(platforms, small());
  EXPECT_GT(mape(study, 1, direct_transfer), 100);
  EXPECT_LT(mape(study, 1, gated), 50);
  EXPECT_LT(mape(study, 1, physical), 15);
  EXPECT_THAT(study.headline(), HasSubstr("On simulated data, with 28 labels from the Tesla T4"));

  const Json json = Json::parse(study.json(), "results");
  const JsonField reduction =
      JsonField(json, "results")["splits"].items()[0]["reductions"].items()[0];
  EXPECT_EQ(reduction["n"].count(), 1U);
  EXPECT_NEAR(reduction["mean_percent"].number(),
              100 * (1 - mape(study, 1, gated) / mape(study, 1, direct_transfer)), 1e-9);
  EXPECT_FALSE(reduction.find("low_percent"));
}

TEST(Study, ATargetThatIsTooSmallGetsGapsAndTheRestRuns) {
  const std::vector platforms = {simulated("v100-pcie"), simulated("t4", 12), simulated("l4", 1),
                                 simulated("rtx2080ti")};
  StudyOptions options = small(Split::rows);
  options.curve_counts = {5, 20};
  const Study study = study_of(platforms, options);
  const SplitResults& split = results_of(study).splits[0];

  EXPECT_THAT(results_of(study).cell(split, 1, gated).gap, HasSubstr("under the 3 labels"));
  EXPECT_THAT(split.cells.at({1, gated, {.count = 20}}).gap, HasSubstr("has only 9 labels"));
  EXPECT_EQ(split.cells.at({1, gated, {.count = 5}}).repeats.size(), 1U);
  EXPECT_GT(mape(study, 1, direct_transfer), 0);
  EXPECT_THAT(results_of(study).cell(split, 2, oracle).gap, HasSubstr("cannot be cut"));
  EXPECT_THAT(study.headline(), HasSubstr("GeForce RTX 2080 Ti"));
  EXPECT_THAT(study.report(), HasSubstr("gap [1]"));
  EXPECT_THAT(study.csv(), HasSubstr("rows,Tesla T4,target,true,gated,,20,,,,,,,,The pool of"));
}

TEST(Study, TargetsOfDifferentFamiliesAreNotPooled) {
  std::vector<Platform> platforms = three_gpus();
  EXPECT_THAT(study_of(platforms, small()).report(), HasSubstr("Mean of 2 targets"));
  platforms[2].samples.remove(column::host);
  const Study mixed = study_of(platforms, small());
  EXPECT_THAT(mixed.report(), Not(HasSubstr("Mean")));
  EXPECT_THAT(mixed.warnings(), Contains(HasSubstr("not one family")));
}

TEST(Study, RepeatsDrawNewLabelsForOneTestSet) {
  StudyOptions options = small();
  options.repeats = 2;
  Spy spy;
  options.base = spy.regressor();
  const Study study = study_of(std::vector{simulated("v100-pcie"), simulated("t4")}, options);
  const auto repeats = [&](Condition condition) {
    return results_of(study).cell(results_of(study).splits[0], 1, condition).repeats;
  };
  EXPECT_NE(repeats(naive_few)[0].mape_percent, repeats(naive_few)[1].mape_percent);
  EXPECT_EQ(repeats(oracle)[0].mape_percent, repeats(oracle)[1].mape_percent);
}

TEST(Study, BadInputEndsItWithTheCause) {
  std::vector platforms = {simulated("v100-pcie"), simulated("t4")};
  StudyOptions options = small();
  const auto error = [&] { return test::error_of([&] { study_of(platforms, options); }); };
  options.threads = 2;
  options.base = [](const InputMatrix&, std::span<const double>, std::uint64_t) {
    return [](const InputMatrix&) { return std::vector{1.0}; };
  };
  EXPECT_THAT(error(), HasSubstr("the base regressor returned 1 prediction for"));
  options.base = {};
  options.progress = [](std::string_view, std::size_t, std::size_t) { throw Error("cancelled"); };
  EXPECT_EQ(error(), "cancelled");
  platforms[1].samples.remove(column::power);
  EXPECT_THAT(error(), HasSubstr("Tesla T4: no row has a label"));
  options.label_percent = 0;
  EXPECT_THAT(error(), HasSubstr("the share of labels is 0%"));
}

}  // namespace
}  // namespace wattbridge
