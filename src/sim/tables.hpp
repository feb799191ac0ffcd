#pragma once

// Sample tables of a simulated board, with the 18 DCGM counters and sensor noise.

#include <cstdint>

#include "sim/sensor.hpp"
#include "wattbridge/gpu.hpp"
#include "wattbridge/samples.hpp"

namespace wattbridge::sim {

/// The paper's sweep: each application over several sizes and clocks, a stable window a row.
/// Workloads are named PROGRAM/SIZE.
Samples sweep_table(const Gpu& gpu, std::size_t rows, std::uint64_t seed = 0);

/// A calibration run: each stress kernel at a few clocks.
Samples stress_table(const Gpu& gpu, std::uint64_t seed = 0);

struct LogOptions {
  double duration_s = 600;
  double interval_s = 1;
  SensorOptions sensor{};
  std::uint64_t seed = 0;
};

/// A log over time, with timestamps and an energy counter: applications come and go at the top
/// clock, with idle spells between them.
Samples log_table(const Gpu& gpu, const LogOptions& options = {});

/// Whether any row comes from the simulator, which writes "simulated" as the host.
bool is_simulated(const Samples& samples);

}  // namespace wattbridge::sim
