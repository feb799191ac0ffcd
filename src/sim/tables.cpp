#include "sim/tables.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim/board.hpp"
#include "sim/suite.hpp"
#include "wattbridge/schema.hpp"

namespace wattbridge::sim {
namespace {

constexpr std::string_view simulated_host = "simulated";
constexpr double window_noise = 0.015;
constexpr std::size_t sizes = 8;
constexpr double log_start = 1767225600;  // 2026-01-01, so that a seed fixes the whole file.

double in_thousandths(double value) { return std::round(value * 1e3) / 1e3; }

/// Parts get different noise from one seed.
Random random_for(const Gpu& gpu, std::uint64_t seed) {
  return Random(seed, static_cast<std::uint64_t>(gpu.sm_count + gpu.bandwidth_gbs));
}

Samples empty_table(const Gpu& gpu, std::size_t rows) {
  Samples table(rows);
  table.add_text(column::host).fill(simulated_host);
  table.add_text(column::gpu).fill(gpu.name);
  std::ranges::fill(table.add_numbers(column::power_limit), gpu.tdp_w);
  return table;
}

void write_row(Samples& table, std::size_t row, std::string_view workload, const BoardState& state,
               double measured_w, Random& random) {
  table.add_text(column::workload).set(row, workload);
  table.add_numbers(column::power)[row] = in_thousandths(measured_w);
  table.add_numbers(column::throttle_reasons)[row] = state.throttle_reasons;
  write_counters(with_noise(state.counters, random), table, row);
}

void write_window(Samples& table, std::size_t row, std::string_view workload, BoardState state,
                  Random& random) {
  // The room and the run before move the thermometer, or it would give the label away.
  state.counters.gpu_temp_c += 5 * random.normal();
  write_row(table, row, workload, state, state.watts * (1 + window_noise * random.normal()),
            random);
}

}  // namespace

Samples sweep_table(const Gpu& gpu, std::size_t rows, std::uint64_t seed) {
  const SimulatedBoard board(gpu);
  const auto clocks = board.clocks_mhz();
  Random random = random_for(gpu, seed);
  Samples table = empty_table(gpu, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const Program& program = applications()[row * applications().size() / rows];
    const std::size_t size = 1 + random.below(sizes);
    Kernel kernel = fitted(program.kernel, gpu, static_cast<double>(size) / sizes);
    kernel.duty *= random.uniform(0.85, 1);
    // Half of the runs leave the clock alone, as most users do.
    const double clock = random.below(2) == 0 ? clocks.back() : clocks[random.below(clocks.size())];
    write_window(table, row, fmt::format("{}/size{}", program.name, size),
                 board.run(kernel, {.clock_mhz = clock}), random);
  }
  return table;
}

Samples stress_table(const Gpu& gpu, std::uint64_t seed) {
  const SimulatedBoard board(gpu);
  Random random = random_for(gpu, seed);
  const auto shares = {1.0, 1.0, 0.85, 0.7, 0.5};
  Samples table = empty_table(gpu, stress_kernels().size() * shares.size());
  std::size_t row = 0;
  for (const Program& program : stress_kernels()) {
    for (const double share : shares) {
      write_window(table, row++, fmt::format("stress-{}", program.name),
                   board.run(program.kernel, {.clock_mhz = share * board.clocks_mhz().back()}),
                   random);
    }
  }
  return table;
}

Samples log_table(const Gpu& gpu, const LogOptions& options) {
  const SimulatedBoard board(gpu);
  Random random = random_for(gpu, options.seed);
  const auto rows = static_cast<std::size_t>(options.duration_s / options.interval_s);
  Samples table = empty_table(gpu, rows);
  table.add_text(column::device).fill("0");
  Sensor sensor(board.run(Kernel{}).watts, options.sensor);
  Program running{"idle", {}};
  double until_s = 5 * options.interval_s;
  double temperature_c = board.run(Kernel{}).counters.gpu_temp_c;
  for (std::size_t row = 0; row < rows; ++row) {
    const double start_s = static_cast<double>(row) * options.interval_s;
    const double end_s = start_s + options.interval_s;
    if (start_s >= until_s) {
      const bool rest = running.name != "idle" && random.below(3) == 0;
      running = rest ? Program{"idle", {}} : applications()[random.below(applications().size())];
      running.kernel = fitted(running.kernel, gpu, random.uniform(0.3, 1));
      until_s = start_s + random.uniform(10, rest ? 20 : 50) * options.interval_s;
    }
    Kernel kernel = running.kernel;
    kernel.duty *= random.uniform(0.93, 1);
    BoardState state = board.run(kernel);
    constexpr double thermal_time_s = 15;
    temperature_c += (state.counters.gpu_temp_c - temperature_c) *
                     (1 - std::exp(-options.interval_s / thermal_time_s));
    state.counters.gpu_temp_c = temperature_c;
    sensor.set_power(start_s, state.watts);
    write_row(table, row, running.name, state, sensor.read_w(end_s), random);
    table.add_numbers(column::timestamp)[row] = log_start + end_s;
    table.add_numbers(column::energy)[row] = in_thousandths(sensor.energy_j(end_s));
  }
  return table;
}

bool is_simulated(const Samples& samples) {
  const TextColumn* hosts = samples.text(column::host);
  return hosts != nullptr && std::ranges::any_of(hosts->codes(), [&](std::uint32_t code) {
           return hosts->dictionary()[code] == simulated_host;
         });
}

}  // namespace wattbridge::sim
