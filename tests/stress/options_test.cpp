#include "stress/options.hpp"

#include <gmock/gmock.h>

#include "stress/errors.hpp"
#include "stress/pacing.hpp"
#include "support/run.hpp"

namespace wattbridge::stress {
namespace {

using testing::HasSubstr;

TEST(StressOptions, ReadsAMix) {
  const Options options = parse_options({"fp32:0.5+dram+spmv", "--size", "4096", "--duty", "0.3",
                                         "--duration", "2m", "--device", "1"});
  ASSERT_EQ(options.parts.size(), 3);
  EXPECT_EQ(options.parts[0].workload->id, Id::fp32);
  EXPECT_EQ(options.parts[0].intensity, 0.5);
  EXPECT_EQ(options.parts[1].intensity, 1);
  EXPECT_EQ(options.size, 4096);
  EXPECT_EQ(options.duty, 0.3);
  EXPECT_EQ(options.duration_s, 120);
  EXPECT_EQ(options.device, "1");
}

TEST(StressOptions, SaysWhatIsWrong) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{}, "name a workload"},
      {{"fp8"}, "no workload 'fp8'"},
      {{"fp32+"}, "no workload ''"},
      {{"fp32", "dram"}, "join workloads with +"},
      {{"fp32:50"}, "share from 0.01 to 1"},
      {{"fp32:nan"}, "share from 0.01 to 1"},
      {{"fp32+fp64+fp16+int+sfu"}, "at most 4 units"},
      {{"fp32", "--duration", "5"}, "such as 500ms"},
      {{"fp32", "--duration"}, "needs a value"},
      {{"fp32", "--size", "4"}, "--size is for applications"},
      {{"bfs", "--sm-share", "0.5"}, "--sm-share is for units"},
      {{"stencil3d", "--size", "2000"}, "at most 1024"},
      {{"bfs", "--size", "1.5"}, "whole number"},
      {{"--fast"}, "no option --fast"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { parse_options(entry.first); },
                testing::ThrowsMessage<UsageError>(HasSubstr(entry.second)));
  }
}

TEST(Pacing, KeepsTheDutyThoughSleepsRunOver) {
  for (const double duty : {0.1, 0.5, 0.9, 1.0}) {
    Pacing pacing(duty);
    double busy = 0;
    double elapsed = 0;
    while (elapsed < 5) {
      const double batch = pacing.batch() * 20e-6;
      busy += batch;
      elapsed += batch;
      const double rest = pacing.rest_after(batch, elapsed);
      elapsed += rest > 0 ? rest + 200e-6 : 0;
    }
    EXPECT_NEAR(busy / elapsed, duty, 0.005);
    EXPECT_EQ(pacing.batch(), 128);
  }
}

TEST(StressProgram, StartsWithNoCudaLibraries) {
#ifndef WATTBRIDGE_PTX
  GTEST_SKIP() << "needs nvcc";
#endif
  const test::TempDir folder;
  EXPECT_EQ(test::run(folder, "wattbridge-stress --list").out, workloads_csv());
  const test::Finished libraries = test::run(folder, "ldd \"$(command -v wattbridge-stress)\"");
  EXPECT_THAT(libraries.out, testing::AllOf(HasSubstr("libc.so"), Not(HasSubstr("libcu"))));
  const test::Finished hidden = test::run(folder, "CUDA_VISIBLE_DEVICES= wattbridge-stress fp32");
  EXPECT_EQ(hidden.status, exit_failure);
  EXPECT_THAT(hidden.err, HasSubstr("cannot start CUDA"));
}

}  // namespace
}  // namespace wattbridge::stress
