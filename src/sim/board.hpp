#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/counters.hpp"
#include "sim/kernel.hpp"
#include "sim/silicon.hpp"
#include "wattbridge/gpu.hpp"

namespace wattbridge::sim {

/// NVML's bits for why the clock is held down.
inline constexpr unsigned throttle_idle = 0x1;
inline constexpr unsigned throttle_power_cap = 0x4;

struct Settings {
  std::optional<double> clock_mhz{};      ///< By default the top clock.
  std::optional<double> power_limit_w{};  ///< By default the TDP.
};

/// A kernel on a MIG slice, such as 3/7 of the SMs and 4/8 of the memory for a 3g instance.
struct Tenant {
  Kernel kernel{};
  double sm_share = 1;
  double memory_share = 1;
};

struct TenantState {
  Counters counters;  ///< Activity is relative to the slice; clocks and heat are the board's.
  /// Its own switching, and its part of the heat and regulator loss that the load adds.
  double watts = 0;
};

/// The truth about a board under a steady load, free of noise.
struct BoardState {
  Counters counters;  ///< Tenants weigh in by their share. The clock is the one after throttling.
  double watts = 0;
  double idle_w = 0;  ///< With nothing running, at this clock. The tenants' watts are the rest.
  unsigned throttle_reasons = 0;
  std::vector<TenantState> tenants;
};

/// A simulated board of any part. It is immutable, and the same for the same part.
class SimulatedBoard {
 public:
  explicit SimulatedBoard(Gpu gpu);

  const Gpu& gpu() const { return gpu_; }
  /// The SM clocks that it supports, from the lowest to the top, 15 MHz apart.
  std::span<const double> clocks_mhz() const { return clocks_mhz_; }

  /// The clock steps down until the board is within its power limit or at the lowest clock.
  BoardState run(const Kernel& kernel, const Settings& settings = {}) const;
  BoardState run(std::span<const Tenant> tenants, const Settings& settings = {}) const;

 private:
  BoardState at_clock(std::span<const Tenant> tenants, double clock_mhz) const;

  Gpu gpu_;
  Silicon silicon_;
  std::vector<double> clocks_mhz_;
  double memory_clock_mhz_;
};

}  // namespace wattbridge::sim
