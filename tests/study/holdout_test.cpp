#include "study/holdout.hpp"

#include <algorithm>
#include <set>

#include <gmock/gmock.h>

#include "study/reduction.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsSubsetOf;

// The paper's Table 2: RTX 2080 Ti, T4, A100.
const std::vector paper_naive = {19.8, 23.6, 22.1};
const std::vector paper_direct = {13.7, 18.9, 17.5};
const std::vector paper_gated = {6.8, 8.6, 8.1};

TEST(Reduction, GivesThePapersFiguresFromItsTable) {
  const Reduction over_direct = error_reduction(paper_direct, paper_gated);
  EXPECT_THAT(over_direct.per_target,
              ElementsAre(DoubleNear(50.4, 0.05), DoubleNear(54.5, 0.05), DoubleNear(53.7, 0.05)));
  EXPECT_EQ(over_direct.n, 3U);
  EXPECT_NEAR(over_direct.mean, 52.9, 0.05);
  EXPECT_NEAR(over_direct.standard_deviation, 2.2, 0.05);
  EXPECT_NEAR(over_direct.low, 47.4, 0.05);
  EXPECT_NEAR(over_direct.high, 58.3, 0.05);
  EXPECT_NEAR(error_reduction(paper_naive, paper_gated).mean, 64.2, 0.05);

  EXPECT_TRUE(grows_with(std::vector{0.20, 0.72, 0.44}, over_direct.per_target));
  EXPECT_FALSE(grows_with(std::vector{0.20, 0.44, 0.72}, over_direct.per_target));
}

TEST(Reduction, OneTargetHasNoIntervalAndAGapDoesNotCount) {
  const Reduction reduction = error_reduction(std::vector{10.0, 10.0}, std::vector{15.0, missing});
  EXPECT_EQ(reduction.n, 1U);
  EXPECT_EQ(reduction.mean, -50);
  EXPECT_TRUE(is_missing(reduction.low) && is_missing(reduction.high));
}

/// Three settings of each program from `first` to `last`.
Samples programs(int first, int last) {
  Samples samples(static_cast<std::size_t>(last - first + 1) * 3);
  for (std::size_t row = 0; row < samples.size(); ++row) {
    samples.add_text(column::workload)
        .set(row, std::to_string(first + row / 3) + "/size" + std::to_string(row % 3));
    samples.add_numbers(column::power)[row] = 100;
  }
  return samples;
}

std::set<std::string> programs_at(const Samples& samples, std::span<const std::size_t> rows) {
  std::set<std::string> names;
  for (const std::size_t row : rows) {
    const std::string_view workload = samples.text_at(column::workload, row);
    names.emplace(workload.substr(0, workload.find('/')));
  }
  return names;
}

TEST(Holdout, ATestProgramIsInNoPoolOfAnyTable) {
  const std::vector tables = {programs(1, 20), programs(5, 8), programs(11, 30)};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    const std::vector<Holdout> holdouts = hold_out_workloads(tables, 0.25, seed);
    std::set<std::string> tested;
    for (std::size_t i = 0; i < tables.size(); ++i) {
      tested.merge(programs_at(tables[i], holdouts[i].test));
      EXPECT_EQ(holdouts[i].test.size() + holdouts[i].pool.size(), tables[i].size());
      EXPECT_EQ(holdouts[i].test.size(), tables[i].size() / 4);
    }
    for (std::size_t i = 0; i < tables.size(); ++i) {
      for (const std::string& name : programs_at(tables[i], holdouts[i].pool)) {
        EXPECT_FALSE(tested.contains(name)) << name;
      }
    }
  }
}

TEST(Holdout, UnlabelledRowsOfATestProgramStayOutOfThePool) {
  std::vector tables = {programs(1, 8)};
  for (std::size_t row = 0; row < 24; row += 3) tables[0].add_numbers(column::power)[row] = missing;
  const Holdout holdout = hold_out_workloads(tables, 0.25, 0)[0];
  EXPECT_EQ(holdout.test.size(), 4U);
  EXPECT_EQ(holdout.pool.size(), 18U);
}

TEST(Holdout, ALogWithNoNamesIsCutIntoBlocksOfTime) {
  std::vector tables = {Samples(100)};
  for (std::size_t row = 0; row < 100; ++row) {
    tables[0].add_numbers(column::elapsed)[row] = static_cast<double>(row);
    tables[0].add_numbers(column::power)[row] = 100;
  }
  const Holdout holdout = hold_out_workloads(tables, 0.1, 0)[0];
  EXPECT_EQ(holdout.unit, "time block");
  ASSERT_EQ(holdout.test.size(), 10U);
  EXPECT_EQ(holdout.test.back() - holdout.test.front(), 9U);
}

TEST(Holdout, RandomRowsDependOnTheSeedAlone) {
  const Samples samples = programs(1, 20);
  EXPECT_EQ(hold_out_rows(samples, 0.25, 1).test.size(), 15U);
  EXPECT_EQ(hold_out_rows(samples, 0.25, 1).test, hold_out_rows(samples, 0.25, 1).test);
  EXPECT_NE(hold_out_rows(samples, 0.25, 1).test, hold_out_rows(samples, 0.25, 2).test);
}

TEST(KeepLabels, LargerDrawsHoldSmallerOnesAndNoEnergyCounter) {
  Samples pool = programs(1, 20);
  pool.add_numbers(column::energy);
  const Samples few = keep_labels(pool, 5, 3);
  EXPECT_EQ(few.size(), pool.size());
  EXPECT_EQ(labelled_rows(few).size(), 5U);
  EXPECT_FALSE(few.has(column::energy));
  EXPECT_THAT(labelled_rows(few), IsSubsetOf(labelled_rows(keep_labels(pool, 9, 3))));
}

}  // namespace
}  // namespace wattbridge
