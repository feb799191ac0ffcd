#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "core/columns.hpp"
#include "sim/board.hpp"
#include "sim/suite.hpp"
#include "sim/tables.hpp"

namespace wattbridge::sim {
namespace {

TEST(SimulatedBoard, EveryPartStaysBetweenIdleAndItsLimit) {
  for (const CatalogueEntry& entry : catalogue()) {
    const SimulatedBoard board(entry.gpu);
    for (const Program& program : applications()) {
      const BoardState state = board.run(fitted(program.kernel, entry.gpu));
      EXPECT_GT(state.watts, state.idle_w) << entry.id << " " << program.name;
      EXPECT_LE(state.watts, entry.gpu.tdp_w) << entry.id << " " << program.name;
      EXPECT_GT(state.idle_w, 0.05 * entry.gpu.tdp_w) << entry.id;
    }
  }
}

TEST(SimulatedBoard, ALowerLimitLowersTheClockAndSaysWhy) {
  const SimulatedBoard board(find_gpu("v100-pcie"));
  const BoardState free = board.run({.fp32 = 0.7});
  const BoardState capped = board.run({.fp32 = 0.7}, {.power_limit_w = 100});
  EXPECT_EQ(free.throttle_reasons, 0U);
  EXPECT_EQ(free.counters.sm_clock_mhz, 1530);
  EXPECT_EQ(capped.throttle_reasons, throttle_power_cap);
  EXPECT_LT(capped.counters.sm_clock_mhz, 1530);
  EXPECT_NEAR(capped.watts, 97, 3);
}

TEST(SimulatedBoard, ASlowClockFillsThePipesOfAMemoryBoundKernel) {
  const SimulatedBoard board(find_gpu("v100-pcie"));
  const Kernel stream{.fp32 = 0.1, .dram = 0.9};
  const Counters slow = board.run(stream, {.clock_mhz = 765}).counters;
  EXPECT_NEAR(slow.fp32_active, 0.2, 0.01);
  EXPECT_NEAR(slow["dram_active"], 0.9, 0.01);
}

TEST(SimulatedBoard, OperandsChangePowerButNoActivity) {
  const SimulatedBoard board(find_gpu("v100-pcie"));
  const BoardState zeros = board.run({.fp32 = 0.6, .toggle = 0});
  const BoardState noise = board.run({.fp32 = 0.6, .toggle = 1});
  EXPECT_EQ(zeros.counters.fp32_active, noise.counters.fp32_active);
  EXPECT_GT(noise.watts, 1.1 * zeros.watts);
}

TEST(SimulatedBoard, TenantsAndIdleSumToTheBoard) {
  const SimulatedBoard board(find_gpu("a100-pcie-40gb"));
  const std::vector<Tenant> tenants = {
      {{.tensor = 0.8}, 3.0 / 7, 0.5}, {{.dram = 0.8}, 2.0 / 7, 0.25}, {{}, 1.0 / 7, 0.125}};
  const BoardState state = board.run(tenants);
  EXPECT_NEAR(state.idle_w + state.tenants[0].watts + state.tenants[1].watts, state.watts, 1e-9);
  EXPECT_EQ(state.tenants[2].watts, 0);
  EXPECT_NEAR(state.tenants[0].counters.tensor_active, 0.8, 1e-9);
  EXPECT_NEAR(state.counters.tensor_active, 0.8 * 3 / 7, 1e-9);
  EXPECT_NEAR(state.counters.dram_active, 0.2, 1e-9);
}

TEST(Sensor, LagsAndAveragesAStepButCountsEnergyExactly) {
  Sensor sensor(50, {.window_s = 1, .lag_s = 0.5, .update_s = 0.25, .noise = 0});
  sensor.set_power(10, 250);
  EXPECT_NEAR(sensor.read_w(10.5), 50, 1e-9);
  EXPECT_NEAR(sensor.read_w(11), 150, 1e-9);
  EXPECT_NEAR(sensor.read_w(11.2), 150, 1e-9);
  EXPECT_NEAR(sensor.read_w(11.5), 250, 1e-9);
  EXPECT_NEAR(sensor.energy_j(12), 1000, 1e-9);
}

TEST(Tables, TheSweepHasThePapersShape) {
  const Samples table = sweep_table(find_gpu("t4"), 840);
  std::size_t counters = 0;
  for (const std::string& name : table.column_names()) {
    const ColumnSpec& spec = *find_column(name);
    counters += spec.role == Role::counter ? 1 : 0;
    for (const double value : table.numbers(name)) {
      ASSERT_TRUE(value >= spec.min && value <= spec.max) << name << " is " << value;
    }
  }
  std::set<std::string_view> programs;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view workload = table.text_at(column::workload, row);
    programs.insert(workload.substr(0, workload.find('/')));
  }
  EXPECT_EQ(counters, 18U);
  EXPECT_EQ(programs.size(), 42U);
  EXPECT_GT(std::ranges::count(table.numbers(column::throttle_reasons), throttle_power_cap), 20);
  EXPECT_TRUE(is_simulated(table));
  EXPECT_FALSE(is_simulated(Samples(3)));
}

TEST(Tables, TheSeedFixesTheNoise) {
  const auto watts = [](std::uint64_t seed) {
    return sweep_table(find_gpu("t4"), 5, seed).number_at(column::power, 4);
  };
  EXPECT_EQ(watts(1), watts(1));
  EXPECT_NE(watts(1), watts(2));
}

TEST(Tables, ALogsPowerIntegratesToItsEnergyCounter) {
  const Samples log = log_table(find_gpu("v100-pcie"), {.duration_s = 300});
  double joules = 0;
  for (const double watts : log.numbers(column::power)) joules += watts;
  EXPECT_NEAR(joules / log.number_at(column::energy, 299), 1, 0.005);
}

}  // namespace
}  // namespace wattbridge::sim
