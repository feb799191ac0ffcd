#include "sim/board.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/columns.hpp"
#include "sim/execution.hpp"

namespace wattbridge::sim {
namespace {

constexpr double clock_step_mhz = 15;

/// Datasheets quote FP32 throughput at the top clock, with 64 or 128 lanes an SM.
double top_clock_mhz(const Gpu& gpu) {
  const double with_64_lanes = gpu.fp32_tflops * 1e6 / (gpu.sm_count * 2 * 64);
  return std::clamp(with_64_lanes > 2600 ? with_64_lanes / 2 : with_64_lanes, 900.0, 3000.0);
}

std::vector<double> supported_clocks(const Gpu& gpu) {
  const auto top = static_cast<int>(std::lround(top_clock_mhz(gpu) / clock_step_mhz));
  std::vector<double> clocks;
  for (int step = top / 4; step <= top; ++step) clocks.push_back(step * clock_step_mhz);
  return clocks;
}

/// A tenant's counters as the whole board sees them.
Counters on_board(Counters counters, const Tenant& tenant) {
  for (const CounterField& field : all_counters()) {
    const Unit unit = find_column(field.name)->unit;
    if (unit != Unit::ratio && unit != Unit::percent) continue;
    const bool memory =
        field.member == &Counters::dram_active || field.member == &Counters::mem_util;
    counters.*field.member *= memory ? tenant.memory_share : tenant.sm_share;
  }
  return counters;
}

}  // namespace

SimulatedBoard::SimulatedBoard(Gpu gpu)
    : gpu_(std::move(gpu)),
      silicon_(gpu_),
      clocks_mhz_(supported_clocks(gpu_)),
      memory_clock_mhz_(std::round(500 + 0.45 * gpu_.bandwidth_gbs)) {}

BoardState SimulatedBoard::run(const Kernel& kernel, const Settings& settings) const {
  const Tenant whole{kernel};
  return run(std::span(&whole, 1), settings);
}

BoardState SimulatedBoard::run(std::span<const Tenant> tenants, const Settings& settings) const {
  const double limit_w = settings.power_limit_w.value_or(gpu_.tdp_w);
  const auto above = std::upper_bound(clocks_mhz_.begin() + 1, clocks_mhz_.end(),
                                      settings.clock_mhz.value_or(clocks_mhz_.back()));
  BoardState state = at_clock(tenants, *(above - 1));
  if (state.watts > limit_w) {
    const auto too_fast = std::partition_point(clocks_mhz_.begin() + 1, above, [&](double clock) {
      return at_clock(tenants, clock).watts <= limit_w;
    });
    state = at_clock(tenants, *(too_fast - 1));
    state.throttle_reasons = throttle_power_cap;
  } else if (state.counters.gr_active == 0) {
    state.throttle_reasons = throttle_idle;
  }
  return state;
}

BoardState SimulatedBoard::at_clock(std::span<const Tenant> tenants, double clock_mhz) const {
  const double clock_share = clock_mhz / clocks_mhz_.back();
  BoardState state;
  double switching_w = 0;
  for (const Tenant& tenant : tenants) {
    const Counters own = execute(tenant.kernel, clock_share);
    const Counters shared = on_board(own, tenant);
    for (const CounterField& field : all_counters()) {
      state.counters.*field.member += shared.*field.member;
    }
    state.tenants.push_back({own, silicon_.switching_w(tenant.kernel, shared, clock_share)});
    switching_w += state.tenants.back().watts;
  }
  const Silicon::Draw draw = silicon_.board(switching_w, clock_share);
  state.watts = draw.watts;
  state.idle_w = silicon_.board(0, clock_share).watts;

  const auto set_board_state = [&](Counters& counters) {
    counters.sm_clock_mhz = clock_mhz;
    counters.mem_clock_mhz = memory_clock_mhz_;
    counters.gpu_temp_c = draw.temperature_c;
  };
  set_board_state(state.counters);
  for (TenantState& tenant : state.tenants) {
    set_board_state(tenant.counters);
    if (switching_w > 0) tenant.watts *= (state.watts - state.idle_w) / switching_w;
  }
  return state;
}

}  // namespace wattbridge::sim
