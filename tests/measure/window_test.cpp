// The C++ side of windows. tests/python/test_measure.py tries them on many simulated nodes.

#include <cstdlib>
#include <thread>

#include <dlfcn.h>
#include <gmock/gmock.h>

#include "measure/span.hpp"
#include "support/paths.hpp"
#include "wattbridge/error.hpp"

namespace wattbridge {
namespace {

TEST(Window, EndsWithItsScopeAndSyncsAtBothEnds) {
  const test::TempDir node;
  node.write("devices", "hopper\n");
  setenv("WATTBRIDGE_FAKE_NODE", node.path().c_str(), 1);
  setenv("CUDA_VISIBLE_DEVICES", "GPU-f0", 1);
  void* driver = dlopen(test::build_path("fakes/driver/libnvidia-ml.so.1").c_str(), RTLD_NOW);
  ASSERT_NE(driver, nullptr);
  const auto truth =
      reinterpret_cast<double (*)(int, double, double)>(dlsym(driver, "fake_joules"));

  int syncs = 0;
  for (int step = 0; step < 2; ++step) {
    Window window = measure("step", {.required = true, .sync = [&] { ++syncs; }});
    window.count("tokens", 50);
    std::this_thread::sleep_for(Seconds(0.5));
  }
  EXPECT_EQ(syncs, 4);
  const Measurement sum = measurements().at(0);
  EXPECT_EQ(sum.windows, 2);
  const double joules = truth(0, 1, 2) * sum.seconds;
  EXPECT_LT(sum.low_j, joules);
  EXPECT_GT(sum.high_j, joules);
  EXPECT_DOUBLE_EQ(sum.per("tokens"), sum.energy_j / 100);
  EXPECT_THROW(sum.per("steps"), UsageError);
}

TEST(WindowSpan, KeepsBoundedRowsThatCoverALongWindow) {
  const auto layout =
      std::make_shared<SampleLayout>(SampleLayout{"node", {{"0", "GPU-0", "T4"}}, {"elapsed_s"}});
  WindowSpan span(layout, 0.1, true);
  span.times = {0, 86'400, 0.1};
  for (int second = 0; second <= 86'410; ++second) {
    const double time = second;
    span.add(std::array{PowerStep{time - 1, time, 100, 100}},
             std::make_shared<PackedRows>(PackedRows{time, {time}}));
  }
  const Samples rows = span.samples();
  EXPECT_THAT(rows.size(), testing::AllOf(testing::Ge(1024), testing::Le(2048)));
  EXPECT_EQ(rows.numbers("elapsed_s").front(), 1);
  EXPECT_EQ(rows.numbers("elapsed_s").back(), 86'401);
}

}  // namespace
}  // namespace wattbridge
