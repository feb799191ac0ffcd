#include "wattbridge/samples.hpp"

#include <gmock/gmock.h>

#include "core/text.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

using testing::ElementsAre;
using testing::IsNan;

Samples table(const std::string& counter, const std::vector<std::string>& workloads) {
  Samples samples(workloads.size());
  for (std::size_t row = 0; row < workloads.size(); ++row) {
    samples.add_numbers(counter)[row] = static_cast<double>(row);
    samples.add_text("workload").set(row, workloads[row]);
  }
  return samples;
}

TEST(Samples, AppendLeavesAbsentColumnsMissingAndMergesDictionaries) {
  Samples samples = table("sm_active", {"a", "b"});
  samples.append(table("gpu_util", {"b", ""}));
  EXPECT_THAT(samples.add_numbers("sm_active"), ElementsAre(0, 1, IsNan(), IsNan()));
  EXPECT_THAT(samples.add_numbers("gpu_util"), ElementsAre(IsNan(), IsNan(), 0, 1));
  const auto codes = samples.text("workload")->codes();
  EXPECT_THAT(std::vector(codes.begin(), codes.end()), ElementsAre(1, 2, 2, 0));
}

TEST(Samples, SelectCopiesRowsInTheOrderGiven) {
  const Samples samples = table("sm_active", {"a", "b", "c"});
  const Samples selected = samples.select(std::vector<std::size_t>{2, 0});
  EXPECT_EQ(selected.text_at("workload", 0), "c");
  EXPECT_EQ(selected.number_at("sm_active", 1), 0);
  EXPECT_THROW(samples.select(std::vector<std::size_t>{3}), Error);
}

TEST(Samples, ClearKeepsColumnsButNotOldValues) {
  Samples samples = table("sm_active", {"a"});
  samples.clear();
  samples.resize(1);
  EXPECT_THAT(samples.number_at("sm_active", 0), IsNan());
  EXPECT_EQ(samples.text("workload")->dictionary().size(), 1);
}

TEST(Samples, ColumnsComeInTheSchemasOrder) {
  Samples samples(1);
  for (const char* name : {"own", "sm_active", "power_w"}) samples.add_numbers(name);
  samples.add_text("host");
  EXPECT_THAT(samples.column_names(), ElementsAre("host", "power_w", "sm_active", "own"));
}

TEST(Samples, RefusesTheWrongTypeOrLength) {
  Samples samples(2);
  EXPECT_THROW(samples.add_text("power_w"), Error);
  EXPECT_THROW(samples.add_numbers("workload"), Error);
  EXPECT_THROW(samples.set_numbers("power_w", std::vector{1.0}), Error);
}

TEST(Error, KeepsCauseAndHintApart) {
  const Error error("bad", "mend it");
  EXPECT_STREQ(error.what(), "bad\n  mend it");
  EXPECT_EQ(error.cause(), "bad");
  EXPECT_EQ(error.hint(), "mend it");
  EXPECT_EQ(Error("bad").hint(), "");
}

TEST(Text, UsersTextCannotDriveTheTerminal) {
  EXPECT_EQ(in_quotes("a\x1b[2J\n"), R"("a\x1b[2J\x0a")");
  EXPECT_EQ(in_quotes(std::string(100, 'x')), '"' + std::string(60, 'x') + "...\"");
}

TEST(Text, CountsAndTablesReadWell) {
  EXPECT_EQ(count_of(1, "row"), "1 row");
  EXPECT_EQ(count_of(1234567, "row"), "1,234,567 rows");
  EXPECT_EQ(text_table({{"µs", "1"}, {"a", "100"}}, "lr"), "µs    1\na   100\n");
}

}  // namespace
}  // namespace wattbridge
